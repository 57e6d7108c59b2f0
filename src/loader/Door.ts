/**
 * The one door to a package's files: it resolves a path, checks containment, kind and size, and reads.
 * A `PlatformError` becomes a problem here. The caller knows the boundary, and so what the problem costs.
 */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import type { PlatformError } from "effect/PlatformError"
import * as Predicate from "effect/Predicate"
import * as Code from "../core/codes/File.ts"
import type { Problem } from "../core/Problem.ts"
import { climbsOut } from "../core/ServerRules.ts"
import * as Text from "../core/Text.ts"
import * as Links from "./Links.ts"

export type Services = FileSystem.FileSystem | Path.Path

/** Where a written path leads. Nothing has been read, and it may lie outside the root. */
export interface Target extends Links.Resolved {
  /** As written, for messages. */
  readonly name: string
  readonly root: string
  readonly inside: boolean
  /** It has an entry in its directory, so if it is missing, it is a dangling link. */
  readonly listed: boolean
}

/** A resolved directory inside `root`, with the exact names in it. */
export interface Directory {
  readonly root: string
  readonly path: string
  readonly entries: ReadonlyArray<FileSystem.DirectoryEntry>
}

export interface TextFile {
  readonly path: string
  readonly text: string
}

/** The system's own words, without the call and the path that Node puts around them. */
export const reasonOf = ({ reason }: PlatformError): string => {
  if (reason._tag === "PermissionDenied") return "permission denied"
  const detail = Predicate.isError(reason.cause) ? reason.cause.message : reason.description
  return Text.clip(detail?.replace(/^E[A-Z]+: ([^,]+),[^]*/, "$1") ?? reason._tag, 200)
}

const unreadable = (name: string) => (error: PlatformError) =>
  Effect.fail(Code.unreadable(name, reasonOf(error)))

const kinds: Record<string, string> = {
  File: "a regular file",
  Directory: "a directory",
  FIFO: "a pipe",
  Socket: "a socket"
}

/** Why a target can't be used as a file or a directory of the package, if it can't. */
export const refusal = (target: Target, kind: "File" | "Directory"): Problem | undefined => {
  const { name, type } = target
  if (type === "Loop") return Code.loop(name)
  if (type === "Missing" && target.listed) return Code.dangling(name)
  if (!target.inside) return Code.escapes(name)
  if (type === "Missing") return Code.missing(name)
  return type === kind ? undefined : Code.wrongKind(name, kinds[type] ?? "a device", kinds[kind] ?? kind)
}

/** Follows a written path, from the root unless `from` names another resolved directory. */
export const locate = Effect.fnUntraced(function* (
  root: string,
  written: string,
  from: string = root
): Effect.fn.Return<Target, Problem, Services> {
  const paths = yield* Path.Path
  const { path, type } = yield* Effect.catch(Links.resolve(from, written), unreadable(written))
  const inside = path === root || path.startsWith(Links.child(paths, root, ""))
  return { name: written, root, path, type, inside, listed: false }
})

/** Follows an entry of a directory. One that is no link needs no call to the system. */
export const follow = (
  directory: Directory,
  { name, type }: FileSystem.DirectoryEntry
): Effect.Effect<Target, Problem, Services> => {
  const { root } = directory
  return type === "SymbolicLink" || type === "Unknown"
    ? Effect.map(locate(root, name, directory.path), (target) => ({ ...target, listed: true }))
    : Path.Path.useSync((paths) => {
        const path = Links.child(paths, directory.path, name)
        return { name, root, path, type, inside: true, listed: true }
      })
}

/** The entry of exactly this name, also where the file system ignores case. */
export const entry = (directory: Directory, name: string): FileSystem.DirectoryEntry | undefined =>
  directory.entries.find((candidate) => candidate.name === name)

/** Makes a target the root of what is read through it: a plugin is installed by a link to anywhere. */
export const asRoot = (target: Target): Target => ({ ...target, root: target.path, inside: true })

/** Resolves a path that the user named, from the current directory, as a root of its own. */
export const named = (written: string): Effect.Effect<Target, Problem, Services> =>
  Path.Path.use((paths) => Effect.map(locate(paths.resolve("."), written), asRoot))

export const list = (target: Target): Effect.Effect<Directory, Problem, FileSystem.FileSystem> => {
  const refused = refusal(target, "Directory")
  if (refused !== undefined) return Effect.fail(refused)
  return FileSystem.FileSystem.use((fs) =>
    Effect.matchEffect(fs.readDirectoryEntries(target.path), {
      onFailure: unreadable(target.name),
      onSuccess: (entries) =>
        Effect.succeed({ root: target.root, path: target.path, entries: entries.toSorted(Text.byName) })
    })
  )
}

/** Opens the root of a package. */
export const open = (written: string): Effect.Effect<Directory, Problem, Services> =>
  Effect.flatMap(named(written), list)

export const readBytes = (
  target: Target,
  limit: number
): Effect.Effect<Uint8Array, Problem, FileSystem.FileSystem> => {
  const refused = refusal(target, "File")
  if (refused !== undefined) return Effect.fail(refused)
  const failed = unreadable(target.name)
  return FileSystem.FileSystem.use((fs) =>
    Effect.matchEffect(fs.stat(target.path), {
      onFailure: failed,
      onSuccess: ({ size }) =>
        size > limit
          ? Effect.fail(Code.tooLarge(Text.quote(target.name), Number(size), limit))
          : Effect.catch(fs.readFile(target.path), failed)
    })
  )
}

/** Strict, unlike `readFileString`. It drops a byte order mark. */
const utf8 = new TextDecoder("utf-8", { fatal: true })

export const readText = (
  target: Target,
  limit: number
): Effect.Effect<TextFile, Problem, FileSystem.FileSystem> =>
  Effect.flatMap(readBytes(target, limit), (bytes) =>
    Effect.try({
      try: () => ({ path: target.path, text: utf8.decode(bytes) }),
      catch: () => Code.notUtf8(target.name)
    })
  )

/** Reads the entry of a directory as text. */
export const readEntry = (
  directory: Directory,
  found: FileSystem.DirectoryEntry,
  limit: number
): Effect.Effect<TextFile, Problem, Services> =>
  Effect.flatMap(follow(directory, found), (target) => readText(target, limit))

/** Where a path that need not exist yet leads, as long as that is inside the root. */
export const contain = (root: string, written: string): Effect.Effect<Target, Problem, Services> =>
  Effect.flatMap(locate(root, written), (target) =>
    target.type === "Loop"
      ? Effect.fail(Code.loop(written))
      : target.inside
        ? Effect.succeed(target)
        : Effect.fail(Code.escapes(written))
  )

/**
 * Follows a path that someone asked for in one directory of a package, such as a skill's. As written it
 * must stay in that directory; the package's own links may lead anywhere in the root.
 */
export const locateUnder = (
  root: string,
  directory: string,
  written: string
): Effect.Effect<Target, Problem, Services> =>
  Path.Path.use((paths) =>
    paths.parse(written).root !== "" || climbsOut(Links.segmentsOf(paths, written))
      ? Effect.fail(
          Code.escapes(written, directory === root ? "the plugin" : Text.quote(paths.basename(directory)))
        )
      : locate(root, written, directory)
  )

/** The path of an entry before links are followed: where to look when it can't be read. */
export const pathOf = (directory: Directory, name: string): Effect.Effect<string, never, Path.Path> =>
  Path.Path.useSync((paths) => Links.child(paths, directory.path, name))
