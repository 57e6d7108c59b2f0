import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as PlatformError from "effect/PlatformError"
import * as Fs from "node:fs"
import { manifest, scratch, type Tree, under } from "./files.ts"

/** A plugin with a valid manifest, unless the tree has its own. `../` is outside the root. */
export const pluginOf = (tree: Tree) =>
  `${scratch(under("plugin", { "plugin.json": manifest(), ...tree }))}/plugin`

/** Every path below a directory, with its mode and its bytes or target. It follows no link. */
export const snapshot = (root: string, prefix = ""): Record<string, string> =>
  Object.assign(
    {},
    ...Fs.readdirSync(root, { withFileTypes: true }).map((entry) => {
      const [path, name] = [`${root}/${entry.name}`, prefix + entry.name]
      if (entry.isDirectory()) return { [name]: "directory", ...snapshot(path, `${name}/`) }
      if (entry.isSymbolicLink()) return { [name]: `-> ${Fs.readlinkSync(path)}` }
      const bytes = entry.isFile() ? Fs.readFileSync(path, "latin1") : ""
      return { [name]: `${(Fs.statSync(path).mode & 0o7777).toString(8)} ${bytes}` }
    })
  )

export const diskFull = Effect.fail(
  PlatformError.systemError({
    _tag: "Unknown",
    module: "FileSystem",
    method: "write",
    description: "disk full"
  })
)

/** Runs an effect on the real file system, with some of its operations replaced. */
export const withFileSystem =
  (replace: (real: FileSystem.FileSystem) => Partial<FileSystem.FileSystem>) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    FileSystem.FileSystem.use((real) =>
      Effect.provideService(effect, FileSystem.FileSystem, { ...real, ...replace(real) })
    )
