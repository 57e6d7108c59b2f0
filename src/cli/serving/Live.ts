/** From the flags to a host with live servers. */
import * as Duration from "effect/Duration"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import type { Host } from "../../host/Host.ts"
import type { Services } from "../../mcp/Connection.ts"
import * as Servers from "../../mcp/Servers.ts"
import * as Workspace from "../hosting/Workspace.ts"
import type { Usage } from "../Stop.ts"

export type { Services }

export interface Input extends Workspace.Input {
  readonly connectTimeout: Option.Option<number>
  readonly callTimeout?: Option.Option<number>
}

const duration = (seconds: Option.Option<number> = Option.none()) =>
  Option.getOrUndefined(Option.map(seconds, Duration.seconds))

export const layer = (
  input: Input,
  options: { readonly connect?: "lazy"; readonly watch?: boolean } = {}
): Layer.Layer<Servers.Servers | Host, Usage, Services> =>
  Layer.provideMerge(
    Servers.layer({
      connect: options.connect,
      connectTimeout: duration(input.connectTimeout),
      callTimeout: duration(input.callTimeout)
    }),
    Workspace.layer(input, options)
  )
