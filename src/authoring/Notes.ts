import type { Ledger } from "../core/Ledger.ts"
import type { Problem } from "../core/Problem.ts"
import * as Verdict from "../core/Verdict.ts"

/** Worth knowing, though nothing is wrong. */
export const inform = (site: Verdict.Site, problems: ReadonlyArray<Problem>, lead?: string): Ledger =>
  Verdict.record(site, { severity: "info", outcome: "none", lead }, problems)
