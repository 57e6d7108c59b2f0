/** A check of what a client gives to the servers that it starts or dials. */
import type * as Effect from "effect/Effect"
import type { PlatformError } from "effect/PlatformError"
import type { Json } from "effect/Schema"
import type { Files } from "../Case.ts"
import type { JsonObject } from "../Documents.ts"
import type { Feature, Id } from "../Requirements.ts"
import type { NoAnswer } from "../run/Client.ts"
import type { Origin } from "./Origin.ts"
import type { Entry } from "./probe.ts"

export interface Plugin {
  readonly servers: JsonObject
  /** By path below the root. */
  readonly files?: Files
  /** Paths below the root that are made programs which run the probe. Each is recorded under its path. */
  readonly probes?: ReadonlyArray<string>
  readonly manifest?: JsonObject
  /** The root's name. The default is `plugin`. */
  readonly directory?: string
  /** The adapter is given a link to the root. */
  readonly isLinked?: boolean
  /** A server is meant to fail, so the adapter's exit code is not held against it. */
  readonly mayFail?: boolean
}

export interface Seen {
  readonly root: string
  readonly started: (probe: string) => Entry | undefined
  readonly listed: (probe: string) => boolean
}

export interface Stage {
  /** The probe's source file, for `node` to run with a name as its first argument. */
  readonly probe: string
  readonly origin: Origin
  readonly otherOrigin: Origin
  /** Writes the plugin, in place of any before it, and has the client connect to its servers. */
  readonly launch: (plugin: Plugin) => Effect.Effect<Seen, NoAnswer | PlatformError>
  /** Writes the plugin, and has the client only load it. */
  readonly load: (plugin: Plugin) => Effect.Effect<unknown, NoAnswer | PlatformError>
}

export interface Observation {
  readonly what: string
  readonly expected: Json | undefined
  readonly actual: Json | undefined
  /** The default is the check's first. */
  readonly requirement?: Id | undefined
}

export interface Check {
  readonly id: string
  readonly title: string
  readonly requirements: readonly [Id, ...Array<Id>]
  /** It runs only against a client that supports all of these. */
  readonly needs: ReadonlyArray<Feature>
  /** The first observation that differs is the one reported, so what the others rest on comes first. */
  readonly run: (stage: Stage) => Effect.Effect<ReadonlyArray<Observation>, NoAnswer | PlatformError>
}

export const is = (
  what: string,
  actual: Json | undefined,
  expected: Json | undefined,
  requirement?: Id
): Observation => ({
  what,
  actual,
  expected,
  requirement
})
