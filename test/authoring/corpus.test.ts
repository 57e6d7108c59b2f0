import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { expect, it } from "vitest"
import { Advice, Fix, Import } from "../../src/authoring/index.ts"
import { snapshot } from "../support/authoring.ts"
import { scratch } from "../support/files.ts"
import { run } from "../support/services.ts"
import { describeShared, shared } from "../support/shared.ts"

const rootsIn = (folder: string) =>
  Fs.readdirSync(`${shared}/corpus/${folder}`).map((name) => `${shared}/corpus/${folder}/${name}`)

/** Whatever has a command or a URL, at any depth. */
const serversIn = (value: unknown): ReadonlyArray<string> =>
  Object.entries(value instanceof Object ? value : {}).flatMap(([key, inner]) =>
    inner instanceof Object && key !== "author" && ("command" in inner || "url" in inner)
      ? [key]
      : serversIn(inner)
  )

describeShared("published plugins", () => {
  it("get the advice that is true of them", async () => {
    const ledgers = await run(Effect.forEach(rootsIn("plugins"), (root) => Advice.check(root)))
    const counts: Record<string, number> = {}
    for (const { code, file, line = 1, column = 1, endColumn = 1 } of ledgers.flatMap(
      ({ diagnostics }) => diagnostics
    )) {
      counts[code] = (counts[code] ?? 0) + 1
      if (code !== "skill-link-missing") continue
      const link =
        Fs.readFileSync(file, "utf8")
          .split("\n")
          [line - 1]?.slice(column - 1, endColumn - 1) ?? ""
      expect(link).toMatch(/^[\w./-]+\.\w+(?:#|$)/)
      expect(Fs.existsSync(Path.join(file, "..", link.replace(/#.*/, "")))).toBe(false)
    }
    expect(counts).toEqual({
      "plugin-no-components": 2,
      "server-path-missing": 2,
      "server-placeholder-literal": 1,
      "skill-description-cut": 2,
      "skill-link-missing": 171
    })
  })

  it("need only three mends", async () => {
    const changes = await run(Effect.forEach(rootsIn("plugins"), (root) => Fix.plan(root)))
    expect(changes.flat().flatMap(({ mends }) => mends.map(({ message }) => message))).toEqual([
      "quote the description",
      "quote the description",
      'rename "licence" to "license"'
    ])
  })

  it("in vendors' layouts import, with each skill and server loaded or reported", async () => {
    const totals = { plugins: 0, skills: 0, loadedSkills: 0, servers: 0, loadedServers: 0 }
    for (const source of rootsIn("vendor-layouts")) {
      const { plugin, ledger } = await run(Import.convert(source, `${scratch()}/out`))
      const [before, after] = [snapshot(source), snapshot(plugin.root)]
      const paths = Object.keys(before)
      const skills = paths.flatMap((path) => /^skills\/([^/]+)\/SKILL.md$/.exec(path)?.[1] ?? [])
      const servers = new Set(
        paths
          .filter((path) => path.endsWith(".json"))
          .flatMap((path) => serversIn(JSON.parse(Fs.readFileSync(`${source}/${path}`, "utf8"))))
      )
      const lost = ledger.diagnostics.filter(
        ({ outcome, code }) => outcome === "skill-skipped" || code === "import-server-left-out"
      )
      const accounted = [
        ...[...plugin.skills, ...plugin.servers].map(({ name }) => name),
        ...lost.map(({ subject }) => subject)
      ]
      expect(accounted, source).toEqual(expect.arrayContaining([...skills, ...servers]))
      for (const path of paths.filter((path) => path.startsWith("skills/")))
        expect(after[path]).toBe(before[path])
      totals.plugins += 1
      totals.skills += skills.length
      totals.loadedSkills += plugin.skills.length
      totals.servers += servers.size
      totals.loadedServers += plugin.servers.length
    }
    expect(totals).toEqual({ plugins: 18, skills: 129, loadedSkills: 126, servers: 16, loadedServers: 15 })
  })
})
