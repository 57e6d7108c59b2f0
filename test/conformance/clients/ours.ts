import type { Effect, FileSystem, Path } from "effect"
import { Loader } from "../../../src/index.ts"
import { adapterOver } from "./answer.mjs"

type Ours = (
  directory: string
) => Effect.Effect<{ rejected: unknown }, never, FileSystem.FileSystem | Path.Path>

export const ours = (options?: Loader.Options): Ours =>
  adapterOver((directory: string) => Loader.loadPlugin(directory, options))
