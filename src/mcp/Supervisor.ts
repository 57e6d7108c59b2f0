/** One server through all of its lives: connected when it is wanted, and again after a failure. */
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import * as Latch from "effect/Latch"
import * as Metric from "effect/Metric"
import type { ServerFailed } from "../core/Fault.ts"
import * as Ledger from "../core/Ledger.ts"
import type { Problem } from "../core/Problem.ts"
import * as Step from "../core/Step.ts"
import type { Server } from "../host/Host.ts"
import * as Code from "./codes/Connection.ts"
import type { Connection, Services } from "./Connection.ts"
import type { Listing } from "./Listing.ts"
import * as Metrics from "./Metrics.ts"
import * as Report from "./Report.ts"
import type { Status, Tool } from "./Servers.ts"
import type { Settings } from "./Settings.ts"
import * as ToolId from "./ToolId.ts"

/** A server while it is connected. */
export interface Live {
  readonly connection: Connection
  readonly tool: (name: string) => Tool | undefined
  /** Lists the tools again. */
  readonly refresh: Effect.Effect<void>
  /** Tells the supervisor that the server works, which resets the back-off. */
  readonly answered: () => void
  /** Fails once the loss of this connection is in the ledger. */
  readonly failed: Effect.Effect<never, ServerFailed>
}

export interface Supervisor {
  readonly server: Server
  readonly metrics: Metrics.Metrics
  readonly status: () => Status
  /** Runs until it is interrupted. */
  readonly run: Effect.Effect<never, never, Services>
  /** Fails whoever still waits for a connection. */
  readonly retire: Effect.Effect<void>
  /** Asks for a connection, without waiting for it. */
  readonly wake: Effect.Effect<void>
  readonly live: Effect.Effect<Live, ServerFailed>
  /** Waits until the first attempt has connected or failed. */
  readonly settled: Effect.Effect<void>
}

const longestBackoff = 30_000

/** A caller waits out a back-off of up to this long. Past it, the last fault is the answer. */
const patience = 2000

/** The SDK is loaded when the first server is wanted. */
const connections = Effect.promise(() => import("./Connection.ts"))

/** A server that announces a change with every list must not keep both sides busy. */
const betweenLists = "50 millis"

export const make = (server: Server, settings: Settings, publish: Effect.Effect<void>): Supervisor => {
  const metrics = Metrics.make(server.name)
  const wanted = Latch.makeUnsafe()
  const settled = Latch.makeUnsafe()
  let status: Status = { name: server.name, state: "idle", starts: 0, tools: [], ledger: Ledger.empty }
  let next = Deferred.makeUnsafe<Live, ServerFailed>()
  let ended = Deferred.makeUnsafe<never, ServerFailed>()
  let pause: { readonly fault: ServerFailed; readonly until: number } | undefined
  let failures = 0

  const update = (change: (current: Status) => Status) =>
    Effect.suspend(() => {
      status = change(status)
      return Effect.andThen(Metric.update(metrics.up, status.state === "ready" ? 1 : 0), publish)
    })

  const toolsOf = ({ tools }: Listing): ReadonlyArray<Tool> =>
    Equal.equals(
      tools,
      status.tools.map((tool) => tool.definition)
    )
      ? status.tools
      : tools.map((definition) => ({
          id: ToolId.of(server.name, definition.name),
          server: server.name,
          name: definition.name,
          definition
        }))

  const serve = Effect.fnUntraced(function* (connection: Connection) {
    const { pid, protocolVersion } = connection
    let byName = new Map<string, Tool>()
    let latest = connection.listing
    const adopt = Effect.fnUntraced(function* (listing: Listing) {
      const tools = toolsOf(listing)
      const ledger = Report.warn(server, listing.problems)
      byName = new Map(tools.map((tool) => [tool.name, tool]))
      const facts = {
        ...(pid !== undefined && { pid }),
        ...(protocolVersion !== undefined && { protocolVersion })
      }
      yield* update(({ name, starts }) => ({ name, state: "ready", starts, ...facts, tools, ledger }))
    })
    const refresh = connection.list.pipe(
      Effect.match({
        onSuccess: (listing) => (latest = listing),
        onFailure: ({ message }) => ({ ...latest, problems: [Code.toolsIncomplete(message)] })
      }),
      Effect.flatMap(adopt),
      Effect.raceFirst(Effect.ignore(connection.lost))
    )
    yield* adopt(latest)
    pause = undefined
    ended = Deferred.makeUnsafe()
    yield* Deferred.succeed(next, {
      connection,
      tool: (name) => byName.get(name),
      refresh,
      answered: () => void (failures = 0),
      failed: Deferred.await(ended)
    })
    yield* settled.open
    return yield* Effect.raceFirst(
      connection.lost,
      Effect.forever(
        connection.changed.pipe(Effect.andThen(refresh), Effect.andThen(Effect.sleep(betweenLists)))
      )
    )
  })

  const fail = Effect.fnUntraced(function* (problem: Problem, since: number) {
    const fault = yield* Report.failure(server, problem)
    const now = yield* Clock.currentTimeMillis
    if (status.state === "ready" && now - since > longestBackoff) failures = 0
    pause = { fault, until: now + Math.min(settings.backoff * 2 ** Math.min(failures++, 30), longestBackoff) }
    const waiting = next
    next = Deferred.makeUnsafe()
    wanted.closeUnsafe()
    // Its tools stay on offer: a call of one is what restarts it.
    yield* update(({ name, starts, tools }) => ({
      name,
      state: "failed",
      starts,
      tools,
      ledger: fault.ledger
    }))
    yield* Metric.update(metrics.failures, 1)
    yield* Step.log(fault)
    yield* Deferred.fail(waiting, fault)
    yield* Deferred.fail(ended, fault)
    yield* settled.open
  })

  const life = Effect.gen(function* () {
    yield* wanted.await
    if (pause !== undefined) yield* Effect.sleep(pause.until - (yield* Clock.currentTimeMillis))
    yield* update((current) => ({ ...current, state: "connecting", starts: current.starts + 1 }))
    yield* Metric.update(metrics.starts, 1)
    const { open } = yield* connections
    const since = yield* Clock.currentTimeMillis
    const attributes = { server: server.name, transport: server.type }
    // The fault is recorded inside the scope, so that no report waits for the process to be killed.
    yield* open(server, settings).pipe(
      Effect.withSpan("Servers.connect", { attributes }, { captureStackTrace: false }),
      Effect.flatMap(serve),
      Effect.catch((problem) => fail(problem, since)),
      Effect.scoped
    )
  })

  const live = Clock.clockWith((clock) => {
    if (Deferred.isDoneUnsafe(next)) return Deferred.await(next)
    if (pause !== undefined && pause.until - clock.currentTimeMillisUnsafe() > patience)
      return Effect.fail(pause.fault)
    const attempt = next
    wanted.openUnsafe()
    return Deferred.await(attempt)
  })

  const retire = Effect.suspend(() => {
    const stopped = Effect.fail(Report.fault(server, Code.stopped()))
    Deferred.doneUnsafe(ended, stopped)
    Deferred.doneUnsafe(next, stopped)
    next = Deferred.makeUnsafe()
    Deferred.doneUnsafe(next, stopped)
    return Effect.andThen(settled.open, Metric.update(metrics.up, 0))
  })

  return {
    server,
    metrics,
    status: () => status,
    // A defect, such as one in a runtime's hook, reaches those who wait rather than leaving them to hang.
    run: Effect.forever(life).pipe(
      Effect.tapDefect((defect) =>
        Effect.all([Deferred.die(next, defect), Effect.logError(defect), settled.open])
      )
    ),
    retire,
    wake: Effect.asVoid(wanted.open),
    live,
    settled: settled.await
  }
}
