import * as Effect from "effect/Effect"
import { isDeepStrictEqual } from "node:util"
import { describe, expect, it } from "vitest"
import { Requirements } from "../../src/conformance/index.ts"
import { Loader } from "../../src/index.ts"
import { layerSyncReads } from "../../src/node/index.ts"
import { run } from "../support/services.ts"
import { adapterOf } from "./clients/launch.ts"
import { load } from "./clients/load.ts"
import { ours } from "./clients/ours.ts"
import { rules } from "./clients/rules.ts"
import { faultsOf, judge, writeCases } from "./support.ts"

const supports = Requirements.Feature.literals

describe("our loader", () => {
  it.each([false, true])(
    "passes the cases and generated plugins without a warning (strict: %s)",
    async (strict) => {
      const report = await judge(ours({ strict }), { supports })
      expect(faultsOf(report)).toEqual([])
      expect(report.warnings).toEqual([])
      expect(report.passed).toBeGreaterThan(600)
    }
  )

  it("gives the same plugin and ledger with synchronous reads as with the stock file system", async () => {
    for (const { one, directory } of await writeCases()) {
      const loading = Effect.catchTag(Loader.loadPlugin(directory), "ManifestFatal", ({ ledger }) =>
        Effect.succeed({ ledger })
      )
      expect(await run(Effect.provide(loading, layerSyncReads)), one.id).toStrictEqual(await run(loading))
    }
  })
})

describe("a second correct client", () => {
  it("passes everything", async () => {
    const report = await judge(adapterOf(), { launch: true })
    expect(faultsOf(report)).toEqual([])
    expect(report.warnings).toEqual([])
  })

  it("passes the launch checks with sse", async () => {
    const report = await judge(adapterOf({ transports: [...supports] }), {
      supports,
      launch: true,
      only: ["launch/sse", "launch/sse-endpoint"]
    })
    expect(report).toMatchObject({ passed: 2, failures: [] })
  })

  it("takes the other side of every open question", async () => {
    const gist = (answer: {
      rejected: unknown
      loaded?: Record<string, Array<string>>
      skipped?: Array<unknown>
    }) =>
      answer.rejected
        ? "rejected"
        : [
            Object.values(answer.loaded ?? {})
              .flat()
              .sort(),
            answer.skipped?.length
          ]
    const open = (await writeCases()).filter(
      ({ one }) => one.expect.rejected === "either" || one.expect.optional
    )
    const agreed: Array<string> = []
    for (const { one, directory } of open) {
      if (isDeepStrictEqual(gist(load(rules, directory).answer), gist(await run(ours()(directory)))))
        agreed.push(one.id)
    }
    expect(open.length).toBeGreaterThan(50)
    expect(agreed).toEqual([])
  })
})
