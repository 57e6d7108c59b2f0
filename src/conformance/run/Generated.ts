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

export const optionsOf = (seed: number, id: string): Arbitrary.CheckOptions => ({
  seed: `${seed} ${id}`,
  runs: 1,
  size: 12
})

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
  const result = yield* Arbitrary.checkEffect(Generators.plugin, passes, {
    ...optionsOf(seed, id),
    maxShrinks
  })
  if (result._tag === "Falsified" && result.failure._tag === "PropertyError")
    return yield* result.failure.error
  return kept
})

/** Shrinks the first failure of each kind, and gives nothing for the others. */
export const shrinker = <R>(
  client: Client<R>,
  seed: number
): ((trial: Trial.Trial) => Effect.Effect<Trial.Trial | undefined, PlatformError, R | Tree.Services>) => {
  const triesLeft = new Map<string, number>()
  const kindOf = ({ hung, faults }: Trial.Trial) => (hung ? "hang" : faults[0]?.requirement)
  return Effect.fnUntraced(function* (trial) {
    const kind = kindOf(trial)
    const tries = kind === undefined ? 0 : (triesLeft.get(kind) ?? 3)
    if (kind === undefined || tries === 0) return undefined
    const result = yield* run(client, seed, trial.id, trial.hung ? 20 : 500)
    // A client that fails only now and then may pass the second time.
    const smallest = result !== undefined && result.faults.length > 0 ? result : trial
    // Shrinking may slip to another of the client's faults, so this kind is then tried again.
    triesLeft.set(kind, tries - 1).set(kindOf(smallest) ?? kind, 0)
    return smallest
  })
}
