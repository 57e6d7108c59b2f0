/** One check, carried out. */
import * as Effect from "effect/Effect"
import { Path } from "effect/Path"
import type { PlatformError } from "effect/PlatformError"
import type { Case, Files } from "../Case.ts"
import type { Id } from "../Requirements.ts"
import * as Client from "./Client.ts"
import * as Judge from "./Judge.ts"
import * as Tree from "./Tree.ts"

export interface Trial extends Judge.Verdict {
  readonly id: string
  readonly title: string
  readonly exercised: ReadonlyArray<Id>
  readonly files: Files
  /** The plugin's path among `files`. */
  readonly directory: string
  readonly expected: unknown
  readonly actual: unknown
  readonly hung: boolean
}

export const unanswered = (
  requirement: Id,
  { message, hung }: Client.NoAnswer
): Pick<Trial, "faults" | "warnings" | "actual" | "hung"> => ({
  faults: [{ requirement, message }],
  warnings: [],
  actual: { error: message },
  hung
})

export const ofCase = <R>(
  client: Client.Client<R>,
  one: Case
): Effect.Effect<Trial, PlatformError, R | Tree.Services> =>
  Effect.gen(function* () {
    const paths = yield* Path
    const { id, title, requirement, files, directory = "plugin" } = one
    const folder = yield* Tree.scratch
    yield* Tree.write(folder, { ...files, home: { directory: true } })
    const result = yield* Effect.match(
      Client.load(client, paths.join(folder, directory), paths.join(folder, "home")),
      {
        onFailure: (error) => unanswered(requirement, error),
        onSuccess: (actual) => ({ ...Judge.judge(one, client.support, actual), actual, hung: false })
      }
    )
    const exercised = Judge.exercised(one, client.support)
    return {
      id,
      title,
      files,
      directory,
      exercised,
      expected: Judge.expected(one, client.support),
      ...result
    }
  }).pipe(Effect.scoped)
