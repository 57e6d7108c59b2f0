/** The commands that show a workspace, and trust it. */
import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import * as Flags from "../Flags.ts"
import { lazy } from "./lazy.ts"
import { flags } from "./workspace.ts"

const status = Command.make(
  "status",
  {
    ...flags,
    watch: Flags.toggle("watch", "Report again at each change; JSON is then one document a line"),
    format: Flags.format()
  },
  lazy(() => import("../hosting/status.ts"))
).pipe(Command.withDescription("Show the workspace's plugins, skills and servers, and why any is not in use"))

const skills = Command.make(
  "skills",
  {
    name: Argument.String("name").pipe(
      Argument.withDescription("The skill to activate; without one, all are listed"),
      Argument.optional
    ),
    ...flags,
    catalog: Flags.toggle("catalog", "Print the catalog that a model sees"),
    budget: Flag.Int("budget").pipe(
      Flag.withDescription("With --catalog, the most characters that it may have"),
      Flag.optional
    ),
    format: Flags.format()
  },
  lazy(() => import("../hosting/skills.ts"))
).pipe(Command.withDescription("List the skills in use, or print one as a model receives it"))

const trust = Command.make(
  "trust",
  { ...flags, revoke: Flags.toggle("revoke", "Withdraw the trust"), format: Flags.format() },
  lazy(() => import("../hosting/trust.ts"))
).pipe(Command.withDescription("Allow the workspace's own settings, plugins, skills and .mcp.json"))

export const commands = [status, skills, trust] as const
