/** Small files are read several times faster on the calling thread than through Node's thread pool. */
import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import type { PlatformError } from "effect/PlatformError"
import * as Fs from "node:fs"

const typeOf = (entry: Fs.Dirent | Fs.BigIntStats): FileSystem.File.Type => {
  if (entry.isFile()) return "File"
  if (entry.isDirectory()) return "Directory"
  if (entry.isSymbolicLink()) return "SymbolicLink"
  if (entry.isFIFO()) return "FIFO"
  if (entry.isSocket()) return "Socket"
  if (entry.isBlockDevice()) return "BlockDevice"
  return entry.isCharacterDevice() ? "CharacterDevice" : "Unknown"
}

const unsigned = (value: bigint): bigint => BigInt.asUintN(64, value)

const infoOf = (stats: Fs.BigIntStats): FileSystem.File.Info => ({
  type: typeOf(stats),
  mtime: Option.some(stats.mtime),
  atime: Option.some(stats.atime),
  birthtime: Option.some(stats.birthtime),
  dev: unsigned(stats.dev),
  rdev: Option.some(unsigned(stats.rdev)),
  ino: Option.some(unsigned(stats.ino)),
  mode: Number(stats.mode),
  nlink: Option.some(unsigned(stats.nlink)),
  uid: Option.some(Number(stats.uid)),
  gid: Option.some(Number(stats.gid)),
  size: ByteSize.bytes(stats.size),
  blksize: Option.some(ByteSize.bytes(stats.blksize)),
  blocks: Option.some(stats.blocks)
})

/** A call that fails is repeated on the given file system, so that the error is exactly its own. */
const synchronously =
  <A>(read: (path: string) => A, given: (path: string) => Effect.Effect<A, PlatformError>) =>
  (path: string): Effect.Effect<A, PlatformError> =>
    Effect.suspend(() => {
      try {
        return Effect.succeed(read(path))
      } catch {
        return given(path)
      }
    })

/**
 * The given file system, with `stat`, `lstat`, `exists`, `readLink`, `readDirectoryEntries` and `readFile`
 * made synchronous. They go to the real disk, so give it a file system that does too.
 */
export const layerSyncReads: Layer.Layer<FileSystem.FileSystem, never, FileSystem.FileSystem> = Layer.effect(
  FileSystem.FileSystem,
  FileSystem.FileSystem.useSync((fs) => ({
    ...fs,
    // Tells the loader that asking for a path is cheaper here than listing its directory.
    [Symbol.for("effect-agent-plugins/cheapMisses")]: true,
    stat: synchronously((path) => infoOf(Fs.statSync(path, { bigint: true })), fs.stat),
    lstat: synchronously((path) => infoOf(Fs.lstatSync(path, { bigint: true })), fs.lstat),
    exists: synchronously((path) => Fs.statSync(path, { throwIfNoEntry: false }) !== undefined, fs.exists),
    readLink: synchronously((path) => Fs.readlinkSync(path), fs.readLink),
    readFile: synchronously((path) => Fs.readFileSync(path), fs.readFile),
    readDirectoryEntries: synchronously(
      (path) =>
        Fs.readdirSync(path, { withFileTypes: true }).map((entry) => ({
          name: entry.name,
          type: typeOf(entry)
        })),
      fs.readDirectoryEntries
    )
  }))
)
