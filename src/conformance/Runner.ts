/** Puts a client through the cases, generated plugins and launch checks. */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { FileSystem } from "effect/FileSystem"
import type { Path } from "effect/Path"
import { badArgument, type PlatformError } from "effect/PlatformError"
import * as Random from "effect/Random"
import * as Stream from "effect/Stream"
import { availableParallelism } from "node:os"
import type { Adapter } from "./Adapter.ts"
import type { Baseline } from "./Baseline.ts"
import type { Case } from "./Case.ts"
import type { Failure, Report } from "./Report.ts"
import type { Feature } from "./Requirements.ts"
import type { Client } from "./run/Client.ts"
import * as Evidence from "./run/Evidence.ts"
import * as Generated from "./run/Generated.ts"
import * as Plan from "./run/Plan.ts"
import * as Support from "./run/Support.ts"
import { failuresOf, Tally } from "./run/Tally.ts"
import * as Trial from "./run/Trial.ts"

export type { Coverage, Failure, Report, Warning } from "./Report.ts"

export interface ClientOptions {
  /** The default is all but `sse`. */
  readonly supports?: ReadonlyArray<Feature> | undefined
  /** For one load; a launch has six times as long. The default is 10 seconds. */
  readonly timeout?: Duration.Input | undefined
}

export interface Progress {
  readonly done: number
  readonly total: number
  readonly failed: number
}

export interface Options extends ClientOptions, Plan.Selection {
  /** The default is the baseline's, or else random. */
  readonly seed?: number | undefined
  /** Stop at the first failure that the baseline does not excuse. */
  readonly bail?: boolean | undefined
  readonly baseline?: Baseline | undefined
  /** A directory to write the failures under. */
  readonly out?: string | undefined
  /** The default is the number of processors. */
  readonly concurrency?: number | undefined
  readonly onProgress?: ((progress: Progress) => Effect.Effect<void>) | undefined
}

const clientOf = <R>(adapter: Adapter<R>, options: ClientOptions): Client<R> => ({
  adapter,
  support: options.supports ?? Support.usual,
  timeout: Duration.fromInputUnsafe(options.timeout ?? "10 seconds")
})

/** Tries one case, which may be generated or your own. Gives its failure, if it has one. */
export const check = <R>(
  adapter: Adapter<R>,
  one: Case,
  options: ClientOptions = {}
): Effect.Effect<Failure | undefined, PlatformError, R | FileSystem | Path> =>
  Effect.map(Trial.ofCase(clientOf(adapter, options), one), (trial) => failuresOf(trial)[0])

/** After this many hangs in a row, the rest would take hours and show nothing new. */
const patience = 10

/**
 * Fails only if the kit can't write its own files, or `only` names no check. What the client does wrong
 * is in the report.
 */
export const run = Effect.fn("Runner.run")(function* <R>(
  adapter: Adapter<R>,
  options: Options = {}
): Effect.fn.Return<Report, PlatformError, R | FileSystem | Path> {
  const { concurrency = availableParallelism(), onProgress = () => Effect.void } = options
  const client = clientOf(adapter, options)
  const seed = options.seed ?? options.baseline?.seed ?? (yield* Random.nextIntBetween(0, 2 ** 31))
  const jobs = Plan.make(options)
  // A run of nothing has no failures, so a slip here would pass for ever.
  const stray = Plan.stray(jobs, options.only)
  if (stray !== undefined) {
    const description = `${JSON.stringify(stray)} in "only" matches no check; launch checks need "launch"`
    return yield* badArgument({ module: "Runner", method: "run", description })
  }
  const tally = new Tally(options.baseline)
  const shrink = Generated.shrinker(client, seed)
  let done = 0
  let hangs = 0
  let stopped: Report["stopped"]
  const take = Effect.fnUntraced(function* (trial: Trial.Trial) {
    tally.add(trial)
    const smallest = Generated.isGenerated(trial.id) ? yield* shrink(trial) : undefined
    if (smallest !== undefined) tally.list(smallest)
    hangs = trial.hung ? hangs + 1 : 0
    done++
    if (done < jobs.length && hangs >= patience) stopped = "unresponsive"
    if (done < jobs.length && options.bail && tally.failed > 0) stopped = "bail"
    yield* onProgress({ done, total: jobs.length, failed: tally.failed })
    return stopped === undefined
  })

  // The results are taken in order, so that the report does not depend on which adapter was quicker.
  yield* Stream.fromIterable(jobs).pipe(
    Stream.mapEffect((job) => job.run(client, seed), { concurrency }),
    Stream.filter((trial) => trial !== undefined),
    Stream.runForEachWhile(take)
  )
  const report = tally.report({ seed, supports: client.support, ...(stopped ? { stopped } : {}) })
  return options.out === undefined ? report : yield* Evidence.write(report, options.out)
})
