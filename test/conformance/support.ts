import * as Effect from "effect/Effect"
import { type Adapter, Cases, Runner } from "../../src/conformance/index.ts"
import * as Tree from "../../src/conformance/run/Tree.ts"
import { scratch } from "../support/files.ts"
import { run } from "../support/services.ts"

type Services = Effect.Services<Parameters<typeof run>[0]>

/** Seeded, and with time enough for a loaded machine. */
export const judge = (adapter: Adapter.Adapter<Services>, options?: Runner.Options) =>
  run(Runner.run(adapter, { seed: 1, timeout: "100 seconds", ...options }))

export const faultsOf = ({ failures }: Runner.Report) =>
  failures.map(({ id, requirement, message }) => `${id} [${requirement}] ${message}`)

/** Writes every case once, for tests that load each of them many times. */
export const writeCases = (cases = Cases.all) => {
  const root = scratch()
  return run(
    Effect.forEach(
      cases,
      (one) =>
        Effect.as(Tree.write(`${root}/${one.id}`, one.files), {
          one,
          directory: `${root}/${one.id}/${one.directory ?? "plugin"}`
        }),
      { concurrency: 8 }
    )
  )
}
