/** The commands that write a new plugin. */
import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import * as Flags from "../Flags.ts"
import { lazy } from "./lazy.ts"

const init = Command.make(
  "init",
  {
    directory: Argument.String("dir").pipe(Argument.withDescription("Where to write the plugin")),
    name: Flag.String("name").pipe(
      Flag.withDescription("The plugin's name; by default it comes from the directory's"),
      Flag.optional
    ),
    mcp: Flags.toggle("mcp", "Add a small MCP server that needs only Node"),
    format: Flags.format()
  },
  lazy(() => import("../authoring/init.ts"))
).pipe(Command.withDescription("Write a new plugin with one skill"))

const convert = Command.make(
  "import",
  {
    directory: Argument.String("dir").pipe(
      Argument.withDescription("The vendor's plugin, which is only read")
    ),
    out: Flag.String("out").pipe(
      Flag.withMetavar("dir"),
      Flag.withDescription("A new or empty directory for the portable plugin")
    ),
    format: Flags.format()
  },
  lazy(() => import("../authoring/import.ts"))
).pipe(Command.withDescription("Convert a Claude Code, Codex, Cursor or Gemini CLI plugin"))

export const commands = [init, convert] as const
