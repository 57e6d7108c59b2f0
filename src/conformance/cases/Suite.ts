/** The form of the JSON files in this folder. */
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { Case, File } from "../Case.ts"

export const Suite = Schema.Struct({
  $schema: Schema.optionalKey(Schema.String),
  version: Schema.Literal(1),
  base: Schema.Record(Schema.String, File).annotate({
    description: "The files that every case starts from."
  }),
  cases: Schema.Array(
    Schema.Struct({
      ...Case.fields,
      files: Schema.Record(Schema.String, Schema.NullOr(File)).annotate({
        description: "Laid over the base, by path below a scratch folder. null removes a file of the base."
      })
    })
  )
}).annotate({ title: "Agent Plugins conformance cases" })

export const casesOf = ({ base, cases }: typeof Suite.Type): ReadonlyArray<Case> =>
  cases.map((one) => ({ ...one, files: Record.filter({ ...base, ...one.files }, (file) => file !== null) }))
