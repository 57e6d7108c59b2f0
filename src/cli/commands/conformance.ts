/** The command that tests a client. */
import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import * as Flags from "../Flags.ts"
import { lazy } from "./lazy.ts"

const optional = <A>(flag: Flag.Flag<A>, metavar: string, description: string) =>
  flag.pipe(Flag.withMetavar(metavar), Flag.withDescription(description), Flag.withDefault(undefined))

const repeated = (name: string, metavar: string, description: string) =>
  Flag.String(name).pipe(Flag.withMetavar(metavar), Flag.withDescription(description), Flag.atLeast(0))

const conformance = Command.make(
  "conformance",
  {
    adapter: Flag.String("adapter").pipe(
      Flag.withMetavar("file"),
      Flag.withDescription("A program that loads a plugin with the client, and prints what it loaded")
    ),
    supports: repeated(
      "supports",
      "list",
      "What the client supports, of skills, stdio, streamable-http and sse (default: all but sse)"
    ),
    launch: Flags.toggle("launch", "Also check how the client starts and dials servers"),
    runs: optional(Flag.Int("runs"), "count", "How many plugins to generate (default: 200)"),
    seed: optional(Flag.Int("seed"), "number", "Generate the same plugins as an earlier run"),
    only: repeated("only", "id", "Try only this check or group, such as skills/name-65, links or generated"),
    out: optional(
      Flag.String("out"),
      "dir",
      "Where to write the failures (default: a new temporary directory)"
    ),
    bail: Flags.toggle("bail", "Stop at the first failure"),
    baseline: optional(Flag.String("baseline"), "file", "Fail only on what this file does not list"),
    updateBaseline: Flags.toggle("update-baseline", "Write this run's failures to the --baseline file"),
    concurrency: optional(
      Flag.Int("concurrency"),
      "count",
      "How many adapters run side by side (default: one a processor)"
    ),
    timeout: optional(Flag.Finite("timeout"), "seconds", "How long one load may take (default: 10)"),
    format: Flags.format("junit")
  },
  lazy(() => import("../conformance/conformance.ts"))
).pipe(Command.withDescription("Test any client against the specification; exit with 1 on a failure"))

export const commands = [conformance] as const
