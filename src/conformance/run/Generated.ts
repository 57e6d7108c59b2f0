/** Generated plugins. Each has a seed of its own, so that it can be replayed without those before it. */
import * as Arbitrary from "effect/Arbitrary"
import * as Effect from "effect/Effect"
import type { PlatformError } from "effect/PlatformError"
import type { Case } from "../Case.ts"
import * as Generators from "../Generators.ts"
import type { Client } from "./Client.ts"
import type * as Tree from "./Tree.ts"
import * as Trial from "./Trial.ts"

export const idOf = (number: number): string => `generated/${number}`

export const isGenerated = (id: string): boolean => id.startsWith("generated/")

/** Tries the plugin with this id. If it fails, gives the smallest one that still does within `maxShrinks` tries. */
export const run = Effect.fnUntraced(function* <R>(
  client: Client<R>,
  seed: number,
  id: string,
  maxShrinks: number
): Effect.fn.Return<Trial.Trial | undefined, PlatformError, R | Tree.Services> {
  let kept: Trial.Trial | undefined
  const outcomes = new Map<string, boolean>()
  const passes = Effect.fnUntraced(function* (one: Case) {
    // Many candidates differ only in a choice that left no trace in the files.
    const key = JSON.stringify(one.files)
    const known = outcomes.get(key)
    if (known !== undefined) return known
    const trial = yield* Trial.ofCase(client, { ...one, id })
    const passed = trial.faults.length === 0
    if (kept === undefined || !passed) kept = trial
    outcomes.set(key, passed)
    return passed
  })
  const options = { seed: `${seed} ${id}`, runs: 1, size: 24, maxShrinks }
  const result = yield* Arbitrary.checkEffect(Generators.plugin, passes, options)
  if (result._tag === "Falsified" && result.failure._tag === "PropertyError")
    return yield* result.failure.error
  return kept
})
