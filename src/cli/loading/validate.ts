import * as Effect from "effect/Effect"
import * as Ledger from "../../core/Ledger.ts"
import * as Reading from "../../core/Reading.ts"
import type * as Door from "../../loader/Door.ts"
import * as Frames from "../Frames.ts"
import * as Output from "../Output.ts"
import { Failed, type Usage } from "../Stop.ts"
import * as Report from "./Report.ts"
import * as Targets from "./Targets.ts"

export const run = Effect.fnUntraced(function* (input: {
  readonly directories: ReadonlyArray<string>
  readonly strict: boolean
  readonly denyWarnings: boolean
  readonly format: "text" | "json"
}): Effect.fn.Return<void, Usage | Failed, Door.Services> {
  const targets = yield* Targets.load(input.directories, Reading.make({ strict: input.strict }))
  const ledger = Targets.ledgerOf(targets)
  const style = Output.styleOf("stdout")
  yield* input.format === "json"
    ? Output.printJson(Report.json(targets.found, ledger))
    : Output.print(yield* Frames.render(ledger, style), Report.summary(targets.found, ledger, style))
  if (Ledger.count(ledger, "error") > 0 || (input.denyWarnings && Ledger.count(ledger, "warning") > 0)) {
    return yield* new Failed({})
  }
})
