/** The failures that a client is known to have, so that a run fails only on new ones. */
import * as Schema from "effect/Schema"
import type { Report } from "./Report.ts"

export const Baseline = Schema.Struct({
  $schema: Schema.optionalKey(Schema.String),
  version: Schema.Literal(1),
  seed: Schema.optionalKey(
    Schema.Int.annotate({ description: "The default seed, so that every run tries the same plugins." })
  ),
  // Plain strings, so that a file that names a case or requirement of another release still opens.
  failures: Schema.Array(Schema.Struct({ id: Schema.String, requirement: Schema.String }))
}).annotate({ title: "Agent Plugins conformance baseline" })
export type Baseline = typeof Baseline.Type

export const fromReport = ({ seed, failures, known }: Report): Baseline => ({
  version: 1,
  seed,
  failures: [...failures, ...known]
    .map(({ id, requirement }) => ({ id, requirement }))
    .sort((a, b) => (a.id < b.id ? -1 : 1))
})
