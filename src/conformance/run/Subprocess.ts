/** One run of an adapter program. However it ends, nothing that it started is left. */
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type { FileSystem } from "effect/FileSystem"
import * as ChildProcess from "effect/process/ChildProcess"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { delimiter, dirname, resolve } from "node:path"
import * as Strays from "./Strays.ts"

export class Misbehaved extends Data.TaggedError("Misbehaved")<{ readonly message: string }> {}

type Services = ChildProcessSpawner | FileSystem

const outputLimit = 2 ** 20

const environment = (home: string) => ({
  HOME: home,
  USERPROFILE: home,
  // These would lead a client past the scratch home, to the user's real settings and data.
  XDG_CONFIG_HOME: undefined,
  XDG_DATA_HOME: undefined,
  XDG_STATE_HOME: undefined,
  XDG_CACHE_HOME: undefined,
  // Cases name `node` as a command that exists, and the launch checks listen on loopback.
  PATH: [process.env["PATH"], dirname(process.execPath)].filter(Boolean).join(delimiter),
  NO_PROXY: "127.0.0.1",
  no_proxy: "127.0.0.1"
})

const excerpt = (text: string) => JSON.stringify(text.length > 200 ? `${text.slice(0, 200)}…` : text)

/** A runtime's last words are mostly stack frames: the line that names the error says more. */
const complaint = (stderr: string) => {
  const lines = stderr.split(/\r?\n/).filter((line) => line.trim() !== "")
  const line = lines.findLast((line) => /^[\w.]*(?:error|exception)\b/i.test(line)) ?? lines.at(-1)
  return line === undefined ? "" : `: ${excerpt(line.trim())}`
}

/** Gives the program's standard output. */
export const run: (
  file: string,
  args: ReadonlyArray<string>,
  home: string
) => Effect.Effect<string, Misbehaved, Services> = Effect.fnUntraced(
  function* (file: string, args: ReadonlyArray<string>, home: string) {
    const isScript = /\.[cm]?js$/.test(file)
    const sweep = yield* Strays.watch(dirname(home))
    const child = yield* ChildProcess.make(
      isScript ? process.execPath : resolve(file),
      isScript ? [resolve(file), ...args] : args,
      { env: environment(home), extendEnv: true, stdin: "ignore", killSignal: "SIGKILL" }
    )
    const end = Effect.andThen(sweep(child), Effect.ignore(child.kill({ killSignal: "SIGKILL" })))
    const endOnce = yield* Effect.cached(Effect.uninterruptible(end))
    yield* Effect.addFinalizer(() => endOnce)

    let stdout = ""
    let stderr = ""
    const reading = yield* Effect.all(
      [
        Stream.runForEach(Stream.decodeText(child.stdout), (text) =>
          (stdout += text).length > outputLimit ? endOnce : Effect.void
        ),
        Stream.runForEach(Stream.decodeText(child.stderr), (text) =>
          Effect.sync(() => (stderr = (stderr + text).slice(-8192)))
        )
      ],
      { concurrency: 2 }
    ).pipe(Effect.forkScoped)

    // A grandchild may hold the pipes open, so the exit comes first, then the clean-up, then the output.
    const status = yield* child.exitStatus
    yield* endOnce
    yield* Effect.timeoutOption(Fiber.await(reading), "2 seconds")
    if (stdout.length > outputLimit) return yield* new Misbehaved({ message: "printed more than 1 MiB" })
    if (status._tag === "Exited" && status.code === 0) return stdout
    const how = status._tag === "Exited" ? `exited with ${status.code}` : `was ended by ${status.signal}`
    return yield* new Misbehaved({ message: `${how}${complaint(stderr)}` })
  },
  Effect.scoped,
  Effect.catchTag(
    "PlatformError",
    ({ message, reason }) =>
      new Misbehaved({
        // The system says the same of a script whose interpreter is missing.
        message: `could not be run: ${reason._tag === "NotFound" ? "it, or the program on its #! line, was not found; Windows line ends cause that too" : message}`
      })
  )
)

const parse = Schema.decodeEffect(Schema.fromJsonString(Schema.Unknown))

/** Gives the one JSON document that the program prints. The contract allows a banner before it. */
export const json = (
  file: string,
  args: ReadonlyArray<string>,
  home: string
): Effect.Effect<unknown, Misbehaved, Services> =>
  Effect.flatMap(run(file, args, home), (output) =>
    Effect.mapError(parse(output.slice(Math.max(0, output.indexOf("{")))), () => {
      const what =
        output.trim() === "" ? "nothing" : `something other than one JSON document: ${excerpt(output)}`
      return new Misbehaved({ message: `printed ${what}` })
    })
  )
