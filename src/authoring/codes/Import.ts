/** What `import` left behind or changed. Each points into the source. */
import * as Field from "../../core/codes/Field.ts"
import type { KeyPath } from "../../core/Place.ts"
import { define } from "../../core/Problem.ts"
import * as Text from "../../core/Text.ts"

const listed = (names: ReadonlyArray<string>): string => Text.list(names.map(Text.quote), "and")

export const component = define(
  {
    code: "import-component-not-portable",
    explanation:
      "Agent Plugins 1.0.0 has skills and MCP servers. Hooks, commands, agents, rules, context files and prompts for settings work only in their own client. The hint names the nearest portable thing."
  },
  (name: string, what: string, hint: string) => ({
    message: `${Text.quote(name)} is not converted: ${what} have no portable form`,
    hint
  })
)

export const fields = define(
  {
    code: "import-field-left-out",
    explanation:
      "Portable manifests and server entries have a closed set of fields, each of one type. These are not among them, or have another type, and are not in the new plugin."
  },
  (names: ReadonlyArray<string>) => ({
    message: `${listed(names)} ${names.length === 1 ? "has no portable form, and is" : "have no portable form, and are"} left out`,
    hint: "if a client needs this, put it under that client's namespace in the manifest's \"extensions\""
  })
)

export const variable = define(
  {
    code: "import-variable-left-out",
    section: "9.2",
    explanation:
      "The vendor filled this in from the user's environment or settings. A portable plugin can't ask for that: users grant secrets in their own client. In this one, that is `pass_env` for a local server and `bearer` for a remote one."
  },
  (kind: "variable" | "header", names: ReadonlyArray<string>) => ({
    message: `the ${names.length === 1 ? `${kind} ${listed(names)} is` : `${kind}s ${listed(names)} are`} left out, as a plugin can't ask for a user's values`,
    hint:
      kind === "variable"
        ? 'tell users what to set and pass on in their client\'s settings (in this one, with "pass_env")'
        : 'let clients authorize by OAuth, or tell users to set it in their client (in this one, with "bearer")'
  })
)

export const server = define(
  {
    code: "import-server-left-out",
    section: "7.2.1",
    explanation:
      "The server can't be written as a portable entry that works: its URL, command or arguments come from a variable, it is switched off, or it breaks a rule of `mcp.json`. Write its entry by hand."
  },
  (reason: string, hint: string = "add it to mcp.json by hand") => ({
    message: `it is left out, as ${reason}`,
    hint
  })
)

export const defaulted = define(
  {
    code: "import-default-used",
    section: "9.2",
    explanation:
      "A value such as `${LEVEL:-info}` took a variable, and fell back on a default. The portable entry always has the default."
  },
  (path: KeyPath) => ({
    message: `${Field.name(path)} is fixed at its default`,
    hint: "to let users choose, have the server read the variable and apply the default itself"
  })
)

export const workingDirectory = define(
  {
    code: "import-working-directory",
    section: "7.2.1",
    explanation:
      "A portable server starts in the plugin's root, where a vendor may start it in the user's project. An argument of `.` then names another directory."
  },
  () => ({
    message: "the argument \".\" now names the plugin's directory, not the user's project",
    hint: "if it means the project, have the server take that from a tool's arguments"
  })
)

export const conflict = define(
  {
    code: "import-conflict",
    explanation:
      "The source serves several vendors, and their files disagree. The first usable one counts, in this order: the root's `plugin.json`, Claude Code, Codex, Cursor, Gemini CLI."
  },
  (names: ReadonlyArray<string>, winners: ReadonlyArray<string>) => ({
    message: `what this says for ${listed(names)} is not used, as ${listed(winners)} came first`,
    hint: "edit the new plugin if this is the one to keep"
  })
)

export const renamed = define(
  {
    code: "import-name-changed",
    section: "5.5",
    explanation:
      "The source has no name that is valid for a portable plugin, so the nearest valid one is made from its name or its directory's."
  },
  (name: string) => ({
    message: `the plugin is named ${Text.quote(name)}, as the source gives no valid name`,
    hint: 'change "name" in the new plugin.json if another is better'
  })
)

export const path = define(
  {
    code: "import-path-left-out",
    explanation:
      "`import` follows no link or path out of the source, and copies only files, directories and links that work. It also leaves a top-level `.env` behind, as that usually holds secrets."
  },
  (complaint: string, hint: string = "if the plugin needs it, copy the content into the new plugin") => ({
    message: `${complaint}, and is left out`,
    hint
  })
)
