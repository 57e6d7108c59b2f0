/** Counts trials as they come, so that a long run keeps only its failures. */
import * as Arr from "effect/Array"
import type { Baseline } from "../Baseline.ts"
import type { Failure, Report, Warning } from "../Report.ts"
import * as Requirements from "../Requirements.ts"
import { isGenerated } from "./Generated.ts"
import * as Support from "./Support.ts"
import type { Trial } from "./Trial.ts"

type Counts = Map<Requirements.Id, number>

const count = (counts: Counts, ids: ReadonlyArray<Requirements.Id>) => {
  for (const id of new Set(ids)) counts.set(id, (counts.get(id) ?? 0) + 1)
}

export const failuresOf = ({
  id,
  title,
  faults,
  directory,
  files,
  expected,
  actual
}: Trial): ReadonlyArray<Failure> =>
  faults.slice(0, 1).map(({ requirement }) => ({
    id,
    title,
    requirement,
    section: Support.sectionOf(requirement),
    message: faults.map(({ message }) => message).join("; "),
    directory,
    files,
    expected,
    actual
  }))

export class Tally {
  readonly #baseline: Baseline["failures"]
  readonly #exercised: Counts = new Map()
  readonly #failed: Counts = new Map()
  readonly #warned: Counts = new Map()
  readonly #warnings = new Map<Requirements.Id, Warning>()
  readonly #checks: Array<string> = []
  readonly #failures: Array<Failure> = []
  readonly #generated = { tried: 0, failed: 0 }
  #passed = 0

  constructor(baseline: Baseline | undefined) {
    this.#baseline = baseline?.failures ?? []
  }

  /** A generated plugin has no lasting name, so any known failure of the same requirement excuses it. */
  #isKnown = ({ id, requirement }: Failure) =>
    this.#baseline.some((known) => known.requirement === requirement && (isGenerated(id) || known.id === id))

  get failed(): number {
    return this.#failures.filter((failure) => !this.#isKnown(failure)).length
  }

  /** A generated plugin is only counted here. Its failure is listed by `list`, once it is shrunk. */
  add(trial: Trial): void {
    const { id, exercised, faults, warnings } = trial
    count(this.#exercised, [...exercised, ...[...faults, ...warnings].map(({ requirement }) => requirement)])
    count(
      this.#warned,
      warnings.map(({ requirement }) => requirement)
    )
    for (const { requirement, message } of warnings) {
      if (this.#warnings.has(requirement)) continue
      this.#warnings.set(requirement, { id, requirement, section: Support.sectionOf(requirement), message })
    }
    if (faults.length === 0) this.#passed++
    if (isGenerated(id)) {
      this.#generated.tried++
      if (faults.length > 0) this.#generated.failed++
    } else {
      this.#checks.push(id)
      this.list(trial)
    }
  }

  list(trial: Trial): void {
    for (const failure of failuresOf(trial)) {
      const isRepeat = (other: Failure) => isGenerated(other.id) && other.requirement === failure.requirement
      if (isGenerated(failure.id) && this.#failures.some(isRepeat)) continue
      this.#failures.push(failure)
      count(this.#failed, [failure.requirement])
    }
  }

  report(run: Pick<Report, "seed" | "supports" | "stopped">): Report {
    const failures = this.#failures.filter((failure) => !this.#isKnown(failure))
    const passing = Arr.difference(
      this.#checks,
      this.#failures.map(({ id }) => id)
    )
    return {
      passed: this.#passed,
      failed: failures.length,
      ...run,
      generated: this.#generated,
      failures,
      known: this.#failures.filter(this.#isKnown),
      fixed: passing.filter((id) => this.#baseline.some((known) => known.id === id)),
      warnings: [...this.#warnings.values()],
      requirements: Requirements.all.map(({ id, section }) => ({
        id,
        section,
        exercised: this.#exercised.get(id) ?? 0,
        failed: this.#failed.get(id) ?? 0,
        warned: this.#warned.get(id) ?? 0
      })),
      checks: this.#checks
    }
  }
}
