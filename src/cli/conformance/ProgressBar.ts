/** One line on a terminal's standard error, which is gone when the run ends. */
import * as Effect from "effect/Effect"
import type { Scope } from "effect/Scope"
import type { Progress } from "../../conformance/Runner.ts"
import * as Output from "../Output.ts"

const cells = 24

const draw = (line: string) =>
  Effect.sync(() => {
    if (process.stderr.isTTY && process.env["TERM"] !== "dumb") process.stderr.write(`\r${line}\x1b[K`)
  })

const show = ({ done, total, failed }: Progress) => {
  const bar = "█".repeat(Math.floor((cells * done) / total)).padEnd(cells, "░")
  return draw(
    `${bar} ${done}/${total}${failed > 0 ? `, ${failed} failed` : ""}`.slice(
      0,
      Output.styleOf("stderr").width - 1
    )
  )
}

export const make: Effect.Effect<(progress: Progress) => Effect.Effect<void>, never, Scope> = Effect.as(
  Effect.addFinalizer(() => draw("")),
  show
)
