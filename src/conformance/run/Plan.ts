/** The checks that a run is made of, in order. */
import * as Effect from "effect/Effect"
import type { PlatformError } from "effect/PlatformError"
import * as Cases from "../Cases.ts"
import * as Launch from "../launch/Launch.ts"
import type { Client } from "./Client.ts"
import * as Generated from "./Generated.ts"
import * as Support from "./Support.ts"
import type * as Tree from "./Tree.ts"
import * as Trial from "./Trial.ts"

export interface Job {
  readonly id: string
  readonly run: <R>(
    client: Client<R>,
    seed: number
  ) => Effect.Effect<Trial.Trial | undefined, PlatformError, R | Tree.Services>
}

export interface Selection {
  /** The default is all but `sse`. */
  readonly supports?: Support.Support | undefined
  /** How many plugins to generate. The default is 200. */
  readonly runs?: number | undefined
  readonly launch?: boolean | undefined
  /** Ids or groups to try, such as `skills/name-65`, `links` or `generated`. The default is all. */
  readonly only?: ReadonlyArray<string> | undefined
}

export const isIn = (group: string, id: string): boolean =>
  `${id}/`.startsWith(group.endsWith("/") ? group : `${group}/`)

/** The first id or group that selects none of the jobs. */
export const stray = (jobs: ReadonlyArray<Job>, only: ReadonlyArray<string> = []): string | undefined =>
  only.find((group) => !jobs.some(({ id }) => isIn(group, id)))

export const make = ({
  supports = Support.usual,
  runs = 200,
  launch,
  only = []
}: Selection): ReadonlyArray<Job> => {
  const launches = launch ? Launch.checks.filter((one) => Launch.applies(one, supports)) : []
  const generated = Array.from({ length: runs }, (_, index) => Generated.idOf(index + 1))
  return [
    ...Cases.all.map((one): Job => ({ id: one.id, run: (client) => Trial.ofCase(client, one) })),
    ...launches.map((one): Job => ({ id: one.id, run: (client) => Effect.scoped(Launch.run(client, one)) })),
    ...generated.map((id): Job => ({ id, run: (client, seed) => Generated.run(client, seed, id, 0) }))
  ].filter(({ id }) => only.length === 0 || only.some((group) => isIn(group, id)))
}
