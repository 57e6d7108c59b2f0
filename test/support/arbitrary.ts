import * as Arbitrary from "effect/Arbitrary"
import * as Schema from "effect/Schema"

export const below = (limit: number) =>
  Arbitrary.schema(Schema.Int.check(Schema.isBetween({ minimum: 0, maximum: limit - 1 })))

/** One of the values. It shrinks toward the first. */
export const among = <A>(values: ReadonlyArray<A>) =>
  Arbitrary.map(below(values.length), (index) => values[index] as A)

export const joined = (pieces: ReadonlyArray<string>, maxLength: number, separator = "") =>
  Arbitrary.map(Arbitrary.array(among(pieces), { maxLength }), (chosen) => chosen.join(separator))
