/** A reload after one skill is edited, against a full load that watches nothing. */
import * as NodeServices from "@effect/platform-node/NodeServices"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import * as Tracer from "effect/Tracer"
import assert from "node:assert/strict"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { Host } from "../../dist/index.js"
import { layerSyncReads, watcher } from "../../dist/node/index.js"
import { row } from "./measure.mjs"

const warmUps = 3
const rounds = 11

const median = (samples) => samples.slice(warmUps).sort((a, b) => a - b)[(rounds - 1) / 2]

const current = Host.Host.use((host) => host.current)

const measure = Effect.fnUntraced(function* (options, plugins, spans) {
  const host = yield* Host.Host
  const samples = { load: [], reload: [], shown: [] }
  for (let round = 0; round < warmUps + rounds; round++) {
    let start = performance.now()
    const { skills, counts } = yield* Effect.provide(current, Host.layer(options))
    samples.load.push(performance.now() - start)
    assert.equal(counts["resources.plugins.loaded"], plugins)
    assert.deepEqual((yield* host.current).skills, skills)

    const { name, path } = skills[(round * 997) % skills.length]
    const description = `Edit ${round}.`
    const text = Fs.readFileSync(path, "utf8").replace(/^description:.*$/m, `description: ${description}`)
    spans.length = 0
    start = performance.now()
    Fs.writeFileSync(path, text)
    const shown = yield* host.changes.pipe(
      Stream.filter((state) => state.skills.some((it) => it.name === name && it.description === description)),
      Stream.runHead,
      Effect.timeout("30 seconds")
    )
    samples.shown.push(performance.now() - start)
    assert.deepEqual(Option.getOrThrow(shown).counts, counts)

    yield* Effect.sleep("200 millis")
    assert.equal(spans.length, 1, "one edit gives one reload")
    samples.reload.push(Number(spans[0].status.endTime - spans[0].status.startTime) / 1e6)
  }
  return [
    row(
      "Reload after one skill is edited, against a full load",
      median(samples.reload),
      median(samples.load),
      0.1
    ),
    row("From that edit to the new state, against one second", median(samples.shown), 1000, 1)
  ]
})

export default async function reload({ directory }) {
  const home = Fs.mkdtempSync(Path.join(Os.tmpdir(), "agent-plugins-"))
  try {
    // Skills are edited, so it works on a copy.
    Fs.cpSync(directory, Path.join(home, ".agents/plugins"), { recursive: true })
    const options = {
      home,
      workspace: home,
      trust: false,
      settings: { features: { plugins: true, mcp: true } }
    }
    const spans = []
    const tracer = Tracer.make({
      span: (fields) => {
        const span = new Tracer.NativeSpan(fields)
        if (span.name === "Host.reload") spans.push(span)
        return span
      }
    })
    return await measure(options, Fs.readdirSync(directory).length, spans).pipe(
      Effect.provide(Host.layer({ ...options, watch: watcher })),
      Effect.provide(Layer.provideMerge(layerSyncReads, NodeServices.layer)),
      Effect.withTracer(tracer),
      Effect.runPromise
    )
  } finally {
    Fs.rmSync(home, { recursive: true })
  }
}
