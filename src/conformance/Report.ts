/** The result of a run. It is plain JSON. */
import type { Files } from "./Case.ts"
import type { Feature, Id } from "./Requirements.ts"

export interface Failure {
  /** The case, launch check or generated plugin. */
  readonly id: string
  readonly title: string
  readonly requirement: Id
  readonly section: string
  readonly message: string
  /** The path to give the adapter: absolute once written under `out`, and otherwise among `files`. */
  readonly directory: string
  readonly files: Files
  readonly expected: unknown
  readonly actual: unknown
}

/** A SHOULD that was not kept, with the first check that showed it. */
export interface Warning {
  readonly id: string
  readonly requirement: Id
  readonly section: string
  readonly message: string
}

/** In how many checks a requirement was put to the test, broken, and warned about. */
export interface Coverage {
  readonly id: Id
  readonly section: string
  readonly exercised: number
  readonly failed: number
  readonly warned: number
}

export interface Report {
  readonly passed: number
  /** The number of `failures`. */
  readonly failed: number
  readonly seed: number
  readonly supports: ReadonlyArray<Feature>
  /** Why the run ended before every check was tried. */
  readonly stopped?: "bail" | "unresponsive"
  /** Of the generated plugins that fail, one for each requirement is shrunk and listed. */
  readonly generated: { readonly tried: number; readonly failed: number }
  /** The ids of the cases and launch checks that were tried. */
  readonly checks: ReadonlyArray<string>
  readonly failures: ReadonlyArray<Failure>
  /** The failures that the baseline excuses. */
  readonly known: ReadonlyArray<Failure>
  /** The ids in the baseline that now pass. */
  readonly fixed: ReadonlyArray<string>
  readonly warnings: ReadonlyArray<Warning>
  readonly requirements: ReadonlyArray<Coverage>
}
