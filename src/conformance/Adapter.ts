/** How the kit talks to a client. */
import type * as Effect from "effect/Effect"
import type { FileSystem } from "effect/FileSystem"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Schema from "effect/Schema"
import * as Subprocess from "./run/Subprocess.ts"

const names = Schema.optional(Schema.Array(Schema.String))

/** What a client made of a plugin. A list that is left out is empty. */
export const Answer = Schema.Struct({
  rejected: Schema.Unknown.check(
    Schema.makeFilter((reason) => reason !== undefined && reason !== false, { expected: "null or a reason" })
  ),
  loaded: Schema.optional(Schema.Struct({ skills: names, mcpServers: names })),
  skipped: Schema.optional(
    Schema.Array(Schema.Struct({ what: Schema.optional(Schema.NullOr(Schema.String)) }))
  ),
  reported: Schema.optional(
    Schema.Array(Schema.Struct({ field: Schema.optional(Schema.NullOr(Schema.String)) }))
  )
})
export type Answer = typeof Answer.Type

export interface Call {
  /** A scratch directory for whatever the client stores. The calls of one check share it. */
  readonly home: string
  /** Connect to each server, list its tools and disconnect. The result is not read. */
  readonly launch: boolean
}

/** Loads the plugin at an absolute path, and gives an `Answer`. The runner checks its shape. */
export type Adapter<R = never> = (directory: string, call: Call) => Effect.Effect<unknown, unknown, R>

/** An adapter that is a program: `.js`, `.mjs` and `.cjs` run under Node, and anything else is executed. */
export const fromFile =
  (file: string): Adapter<ChildProcessSpawner | FileSystem> =>
  (directory, { home, launch }) =>
    launch ? Subprocess.run(file, [directory, "--launch"], home) : Subprocess.json(file, [directory], home)
