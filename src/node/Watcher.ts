import * as Effect from "effect/Effect"
import * as PlatformError from "effect/PlatformError"
import type { Scope } from "effect/Scope"
import * as Fs from "node:fs"

/** For `Host.layer({ watch })`: Node's own watches, without a fiber and a stream for each directory. */
export const watcher = (
  directory: string,
  listener: { readonly changed: (name: string, renamed: boolean) => void; readonly lost: () => void }
): Effect.Effect<void, PlatformError.PlatformError, Scope> =>
  Effect.acquireRelease(
    Effect.try({
      try: () =>
        Fs.watch(directory, (event, name) =>
          name === null ? listener.lost() : listener.changed(name, event === "rename")
        ).on("error", listener.lost),
      catch: (cause) =>
        PlatformError.systemError({
          _tag: "Unknown",
          module: "FileSystem",
          method: "watch",
          pathOrDescriptor: directory,
          cause
        })
    }),
    (handle) => Effect.sync(() => handle.close())
  ).pipe(Effect.asVoid)
