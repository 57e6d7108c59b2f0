import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import { Loader } from "../../src/index.ts"
import { type Content, scratch } from "../support/files.ts"
import { load } from "../support/load.ts"
import { run } from "../support/services.ts"
import { describeShared, shared } from "../support/shared.ts"

const read = (path: string) => Fs.readFileSync(`${shared}/${path}`, "utf8")
const names = (list = "") => list.split(",").filter(Boolean).sort()

describeShared("published plugins", () => {
  const [, ...rows] = read("corpus/expected.tsv")
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split("\t"))

  it.each([false, true])("load as expected.tsv says (strict: %s)", async (strict) => {
    expect(rows.map(([directory = ""]) => directory).sort()).toEqual(
      Fs.readdirSync(`${shared}/corpus/plugins`).sort()
    )
    for (const [directory, rejected, skills, strictSkills, servers] of rows) {
      expect(await load(`${shared}/corpus/plugins/${directory}`, { strict }), directory).toMatchObject({
        rejected: rejected === "true",
        skills: names(strict ? strictSkills : skills),
        servers: names(servers)
      })
    }
  })

  it("load the same as one folder", async () => {
    const { plugins } = await run(Loader.loadDirectory(`${shared}/corpus/plugins`))
    const roots = rows.filter((row) => row[1] === "false").map(([name]) => `${shared}/corpus/plugins/${name}`)
    const alone = await run(Effect.forEach(roots.sort(), (root) => Loader.loadPlugin(root)))
    expect(plugins).toEqual(alone.map(({ plugin }) => plugin))
  })
})

describeShared("field cases", () => {
  const cases: Array<{ name: string; files: Record<string, Content | { base64: string }>; expect: object }> =
    JSON.parse(read("field-cases.json"))

  for (const { name, files, expect: expected } of cases) {
    it(name, async () => {
      const tree = Object.entries(files).map(([path, content]) => [
        path,
        typeof content === "object" && "base64" in content ? Buffer.from(content.base64, "base64") : content
      ])
      const root = `${scratch(Object.fromEntries(tree))}/plugin`
      expect(await load(root)).toMatchObject(expected)

      // The one case on which the readings differ has a frontmatter key that Agent Skills lacks.
      const harsher =
        name === "an extra frontmatter key" ? { skills: ["ok"], outcomes: ["skill-skipped"] } : {}
      expect(await load(root, { strict: true })).toMatchObject({ ...expected, ...harsher })
    })
  }
})
