/** The options of `Servers.layer` with their defaults, and what the host adds. Times are in milliseconds. */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Host from "../host/Host.ts"
import type { Options } from "./Servers.ts"

export interface Settings {
  readonly connectTimeout: number
  readonly callTimeout: number
  readonly backoff: number
  readonly credentials: NonNullable<Options["credentials"]>
  readonly permit: Options["permit"]
  readonly environment: Readonly<Record<string, string>>
  readonly messageBytes: number
}

/** A timer that is set for longer than this fires at once. */
const millis = (duration: Duration.Input): number => Math.min(Duration.toMillis(duration), 2 ** 31 - 1)

export const make = (options: Options, host: Host.Host["Service"]): Settings => ({
  connectTimeout: millis(options.connectTimeout ?? "10 seconds"),
  callTimeout: millis(options.callTimeout ?? "60 seconds"),
  backoff: millis(options.backoff ?? "100 millis"),
  credentials: options.credentials ?? (() => Effect.undefined),
  permit: options.permit,
  environment: host.environment,
  messageBytes: host.limits.messageBytes
})
