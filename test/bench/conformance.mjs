// Puts generated plugins through the loader, in this process and in both readings.
// After `npm run build`: node test/bench/conformance.mjs [runs] [seed]
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer, Logger } from "effect"
import { Requirements, Runner } from "../../dist/conformance/index.js"
import { Loader } from "../../dist/index.js"
import { layerSyncReads } from "../../dist/node/index.js"
import { adapterOver } from "../conformance/clients/answer.mjs"

const [runs = 100_000, seed = 1] = process.argv.slice(2).map(Number)
const services = Layer.merge(Layer.provideMerge(layerSyncReads, NodeServices.layer), Logger.layer([]))

for (const strict of [false, true]) {
  const start = performance.now()
  const options = { only: ["generated"], runs, seed, supports: Requirements.Feature.literals, concurrency: 8 }
  const adapter = adapterOver((directory) => Loader.loadPlugin(directory, { strict }))
  const report = await Effect.runPromise(Effect.provide(Runner.run(adapter, options), services))
  const seconds = Math.round((performance.now() - start) / 1000)
  const counts = report.requirements.map(({ exercised }) => exercised).filter((count) => count > 0)
  console.log(
    `${strict ? "strict" : "default"}: ${report.passed} passed, ${report.generated.failed} failed, ` +
      `${report.warnings.length} warnings in ${seconds} s; ${counts.length} requirements, each at least ${Math.min(...counts)} times`
  )
  for (const finding of [...report.failures, ...report.warnings])
    console.log(JSON.stringify(finding, undefined, 2))
  if (report.failed > 0) process.exitCode = 1
}
