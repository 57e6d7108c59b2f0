/** §8 to §11: extensions, the subprocess environment, versions and the minimum. */
import { row } from "./row.ts"

export const rows = [
  row(
    "extension-namespaced",
    "8",
    "MUST",
    "Keep the client's own data and files under a reverse-domain namespace.",
    { unobservable: "The kit does not know which namespace a client owns." }
  ),
  row(
    "namespace-stable",
    "8",
    "SHOULD",
    "Base that namespace on a domain that the client controls, and keep it stable.",
    { unobservable: "Who controls a domain can't be seen from a client's behaviour." }
  ),
  row(
    "extensions-not-object",
    "8.1",
    "MUST",
    "Report and ignore an `extensions` that is not an object, and go on loading."
  ),
  row(
    "extensions-opaque",
    "8.1",
    "MUST",
    "Ignore namespaces that the client does not implement, without checking their contents."
  ),
  row(
    "extension-directory",
    "8.2",
    "MUST",
    "Look for a namespace's files in the top-level directory of that name.",
    { unobservable: "What a client does with its own files is not in an adapter's answer." }
  ),
  row("env-root", "9.1", "MUST", "Set `PLUGIN_ROOT` to the absolute, resolved plugin root.", {
    needs: "stdio"
  }),
  row(
    "env-data",
    "9.1",
    "MUST",
    "Set `PLUGIN_DATA` to the absolute path of a writable directory that exists before the launch.",
    { needs: "stdio" }
  ),
  row("data-dedicated", "9.1", "MUST", "Give each installed plugin one data directory of its own.", {
    needs: "stdio"
  }),
  row("data-kept", "9.1", "MUST", "Keep the data directory's contents across an update.", { needs: "stdio" }),
  row("env-overlay", "9.1", "MUST", "Lay an entry's `env` over the base environment.", { needs: "stdio" }),
  row(
    "env-reserved-last",
    "9.1",
    "MUST",
    "Set the two reserved variables after `env`, replacing equivalent names.",
    {
      needs: "stdio",
      unobservable:
        "The exact names make an entry invalid, and other names are equivalent only on Windows, where the launch checks don't run."
    }
  ),
  row(
    "expansion",
    "9.2",
    "MUST",
    "Replace every `${PLUGIN_ROOT}` and `${PLUGIN_DATA}` in `args` and `env` values, and none in `env` names.",
    { needs: "stdio" }
  ),
  row("expansion-once", "9.2", "MUST NOT", "Scan the text that a replacement put in.", { needs: "stdio" }),
  row("expansion-only", "9.2", "MUST NOT", "Expand or alter any other text that looks like a placeholder.", {
    needs: "stdio"
  }),
  row("env-reserved", "9.2", "MUST", "Skip a server whose `env` sets `PLUGIN_ROOT` or `PLUGIN_DATA`.", {
    needs: "stdio"
  }),
  row(
    "versions-match",
    "10.1",
    "MUST",
    "Load no server when `mcp.json` declares another version than the manifest.",
    { needs: "mcp" }
  ),
  row("load-directory", "11.1", "MUST", "Load a plugin from a directory path."),
  row("component-minimum", "11.1", "MUST", "Support skills, MCP servers or both."),
  row(
    "failure-isolated",
    "11.3",
    "MUST NOT",
    "Let a fault in a component cost the plugin, or the other component type."
  ),
  row(
    "failure-reported",
    "11.3",
    "SHOULD",
    "Report invalid configuration, and nothing valid or absent as invalid."
  )
]
