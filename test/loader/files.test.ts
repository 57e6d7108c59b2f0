import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import { Loader } from "../../src/index.ts"
import { manifest, scratch, under } from "../support/files.ts"
import { node } from "../support/services.ts"

const extensions = { "com.acme": { theme: "dark" }, "com.other": { theme: 1 } }

const loaded = Effect.suspend(() => {
  const root = scratch({
    secret: "outside",
    ...under("plugin", {
      "plugin.json": manifest({ extensions }),
      "README.md": "\ufeffHello",
      "com.acme/hooks/start.sh": "start",
      "com.acme/readme": { link: "../README.md" },
      "com.acme/secret": { link: "../../secret" },
      "com.escapes": { link: ".." }
    })
  })
  return Effect.map(Loader.loadPlugin(`${root}/plugin`), ({ plugin }) => plugin)
})

const refusal = <A, R>(
  effect: Effect.Effect<A, { ledger: { diagnostics: ReadonlyArray<{ code: string }> } }, R>
) => Effect.map(Effect.flip(effect), ({ ledger }) => ledger.diagnostics.map(({ code }) => code).join())

describe("a package's files", () => {
  it.effect("are read inside the root, and nowhere else", () =>
    Effect.gen(function* () {
      const plugin = yield* loaded
      const files = Loader.files(plugin)
      expect(yield* files.readText("README.md")).toBe("Hello")
      expect(yield* files.list("com.acme")).toEqual(["hooks", "readme", "secret"])
      for (const path of ["../secret", "com.acme/secret", "com.escapes/secret", `${plugin.root}/../secret`]) {
        expect(yield* refusal(files.read(path)), path).toBe("path-escapes-root")
      }
      expect(yield* refusal(files.read("none"))).toBe("path-missing")
      expect(yield* refusal(files.read("a\0b"))).toBe("path-unreadable")
      expect(yield* refusal(files.read("com.acme"))).toBe("path-wrong-kind")
      const small = Loader.files(plugin, { limits: { resourceBytes: 4 } })
      expect(yield* refusal(small.read("README.md"))).toBe("limit-size")
    }).pipe(Effect.provide(node))
  )
})

describe("an extension", () => {
  const Settings = Schema.Struct({ theme: Schema.Literals(["light", "dark"]) })

  it.effect("has its data decoded by the runtime's Schema", () =>
    Effect.gen(function* () {
      const plugin = yield* loaded
      expect(yield* Loader.extensionData(plugin, "com.acme", Settings)).toEqual(
        Option.some({ theme: "dark" })
      )
      expect(yield* Loader.extensionData(plugin, "constructor", Settings)).toEqual(Option.none())
      expect(yield* Effect.flip(Loader.extensionData(plugin, "com.other", Settings))).toMatchObject({
        _tag: "ExtensionInvalid",
        ledger: { diagnostics: [{ pointer: "/extensions/com.other/theme" }] }
      })
    }).pipe(Effect.provide(node))
  )

  it.effect("has contained access to its own directory, checked at each read", () =>
    Effect.gen(function* () {
      const plugin = yield* loaded
      const files = Option.getOrThrow(yield* Loader.extensionFiles(plugin, "com.acme"))
      expect(yield* files.readText("hooks/start.sh")).toBe("start")
      expect(yield* files.readText("readme")).toBe("Hello")
      expect(yield* refusal(files.read("../README.md"))).toBe("path-escapes-root")
      expect(yield* Loader.extensionFiles(plugin, "com.other")).toEqual(Option.none())
      expect(yield* Loader.extensionFiles(plugin, "..")).toEqual(Option.none())
      expect(yield* refusal(Loader.extensionFiles(plugin, "com.escapes"))).toBe("path-escapes-root")

      Fs.rmSync(files.path, { recursive: true })
      Fs.symlinkSync("..", files.path)
      expect(yield* refusal(files.read("secret"))).toBe("path-escapes-root")
    }).pipe(Effect.provide(node))
  )
})
