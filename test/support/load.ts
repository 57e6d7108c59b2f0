import * as Effect from "effect/Effect"
import { Loader } from "../../src/index.ts"
import { manifest, scratch, type Tree, under } from "./files.ts"
import { run } from "./services.ts"

/** What a load came to, in a form that is easy to compare. A rejection is a result here too. */
export const outcomeOf = (directory: string, options?: Loader.Options) =>
  Loader.loadPlugin(directory, options).pipe(
    Effect.catchTag("ManifestFatal", ({ ledger }) => Effect.succeed({ plugin: undefined, ledger })),
    Effect.map(({ plugin, ledger: { diagnostics } }) => ({
      plugin,
      diagnostics,
      rejected: plugin === undefined,
      skills: plugin?.skills.map(({ name }) => name) ?? [],
      servers: plugin?.servers.map(({ name }) => name) ?? [],
      codes: diagnostics.map(({ code }) => code),
      outcomes: [...new Set(diagnostics.map(({ outcome }) => outcome))].filter((it) => it !== "none").sort()
    }))
  )

export const load = (directory: string, options?: Loader.Options) => run(outcomeOf(directory, options))

/** Loads a tree as a plugin, with a valid manifest unless it has its own. `../` is outside the root. */
export const loadTree = (tree: Tree, options?: Loader.Options) =>
  load(`${scratch(under("plugin", { "plugin.json": manifest(), ...tree }))}/plugin`, options)
