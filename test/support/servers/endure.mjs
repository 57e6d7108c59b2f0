// Puts the built library through a trial in a process of its own, and prints what that process grew by.
import * as NodeServices from "@effect/platform-node/NodeServices"
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import * as Stream from "effect/Stream"
import { readdirSync } from "node:fs"
import { Host } from "../../../dist/index.js"
import { Servers } from "../../../dist/mcp/index.js"

const [trial, root] = process.argv.slice(2)

const usage = Effect.gen(function* () {
  for (let pass = 0; pass < 3; pass++)
    yield* Effect.delay(
      Effect.sync(() => gc()),
      "50 millis"
    )
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return { bytes: heapUsed + arrayBuffers, descriptors: readdirSync("/dev/fd").length }
})

const restart = Effect.fnUntraced(function* (servers) {
  const [{ pid }] = yield* servers.status
  process.kill(pid, "SIGKILL")
  yield* Stream.runHead(Stream.filter(servers.changes, ([{ state }]) => state === "failed"))
  return Number((yield* servers.call("acme-s", "pid")).content[0].text)
})

const flood = (servers, stream, chunk) => servers.call("acme-s", "flood", { stream, chunk, mebibytes: 64 })

const trials = {
  // The first rounds are for the compiler, whose output counts as heap.
  restarts: {
    warm: (servers) => Effect.replicateEffect(restart(servers), 200),
    run: (servers) => Effect.replicateEffect(restart(servers), 200)
  },
  floods: {
    warm: () => Effect.void,
    run: (servers) =>
      Effect.all([flood(servers, "stdout", `${"noise ".repeat(20)}\n`), flood(servers, "stderr", "x")])
  }
}

const program = Effect.gen(function* () {
  const servers = yield* Servers.Servers
  yield* servers.tools
  yield* trials[trial].warm(servers)
  const before = yield* usage
  const pids = yield* trials[trial].run(servers)
  const after = yield* usage
  console.log(
    JSON.stringify({
      pids,
      bytes: after.bytes - before.bytes,
      descriptors: after.descriptors - before.descriptors
    })
  )
}).pipe(
  Effect.provide(Servers.layer({ backoff: 0, connectTimeout: "100 seconds" })),
  Effect.provide(Host.layer({ plugins: [root] })),
  Effect.provide([NodeServices.layer, Logger.layer([])])
)

await Effect.runPromise(program)
