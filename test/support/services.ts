import * as NodeServices from "@effect/platform-node/NodeServices"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"

export const quiet = Logger.layer([])

/** The real file system, paths and processes, without log output. */
export const node = Layer.merge(NodeServices.layer, quiet)

export const run = <A, E>(effect: Effect.Effect<A, E, NodeServices.NodeServices>) =>
  Effect.runPromise(Effect.provide(effect, node))
