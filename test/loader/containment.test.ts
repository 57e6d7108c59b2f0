import { execFileSync } from "node:child_process"
import { describe, expect, it } from "vitest"
import { Loader } from "../../src/index.ts"
import { manifest, mcp, scratch, skill, type Tree, under } from "../support/files.ts"
import { load, loadTree } from "../support/load.ts"
import { run } from "../support/services.ts"

const server = (fields: object = {}) => mcp({ it: { type: "stdio", command: "node", ...fields } })
const parts: Tree = { "plugin.json": manifest(), "mcp.json": server(), "skills/a/SKILL.md": skill("a") }

/** Each boundary of §4.1, by the path that is replaced. */
const boundaries = [
  ["plugin.json", "plugin-rejected"],
  ["mcp.json", "mcp-dropped"],
  ["skills", "skills-dropped"],
  ["skills/a", "skill-skipped"],
  ["skills/a/SKILL.md", "skill-skipped"]
] as const

const without = (path: string): Tree =>
  Object.fromEntries(Object.entries(parts).filter(([name]) => !`${name}/`.startsWith(`${path}/`)))

const loadWith = (path: string, content: Tree[string], more: Tree = {}) =>
  load(`${scratch({ ...under("plugin", { ...without(path), [path]: content }), ...more })}/plugin`)

const toRoot = (path: string) => "../".repeat(path.split("/").length - 1)

describe.each(boundaries)("%s", (path, outcome) => {
  it("may be a link that stays inside", async () => {
    const result = await loadWith(path, { link: `${toRoot(path)}real/${path}` }, under("plugin/real", parts))
    expect(result).toMatchObject({ skills: ["a"], servers: ["it"], codes: [] })
  })

  it(`is ${outcome} if it leads to a sibling whose name starts with the root's`, async () => {
    const result = await loadWith(
      path,
      { link: `${toRoot(path)}../plugin-2/${path}` },
      under("plugin-2", parts)
    )
    expect(result).toMatchObject({ codes: ["path-escapes-root"], outcomes: [outcome] })
  })

  it.each([
    ["link-dangling", "nowhere"],
    ["link-loop", path.replace(/.*\//, "")]
  ])("is reported as %s", async (code, link) => {
    const outcomes = outcome === "skill-skipped" ? [] : [outcome]
    expect(await loadWith(path, { link })).toMatchObject({ codes: [code], outcomes })
  })

  it("is never opened if it is a pipe", async () => {
    const root = scratch({
      ...without(path),
      ...(path.includes("/") && { [`${path}/..`]: { directory: true } })
    })
    execFileSync("mkfifo", [`${root}/${path}`])
    const isSkill = outcome === "skill-skipped"
    expect(await load(root)).toMatchObject(
      isSkill ? { skills: [], codes: [] } : { codes: ["path-wrong-kind"], outcomes: [outcome] }
    )
  })
})

it.each([{ command: "./out/x" }, { cwd: "./out/later" }, { cwd: "${PLUGIN_ROOT}/out" }, { cwd: "./out/.." }])(
  "a server is dropped if %j leaves through a link",
  async (fields) => {
    const tree = { "mcp.json": server(fields), out: { link: "../other/deep" }, "../other/deep/x": "" }
    expect(await loadTree(tree)).toMatchObject({ codes: ["path-escapes-root"], outcomes: ["server-dropped"] })
  }
)

it("`link/..` is the parent of the link's target", async () => {
  const tree = { "mcp.json": server({ cwd: "./short/../.." }), short: { link: "a/b" }, "a/b/x": "" }
  expect(await loadTree(tree)).toMatchObject({ servers: ["it"], codes: [] })
})

describe("a folder of plugins", () => {
  it("loads each child alone, in order, and follows a link to anywhere", async () => {
    const root = scratch({
      "folder/b/plugin.json": manifest({ name: "b" }),
      "folder/Z": { link: "../elsewhere" },
      "folder/broken/plugin.json": "{",
      "folder/gone": { link: "nowhere" },
      "folder/plain/README.md": "",
      "folder/notes.txt": "",
      ...under("elsewhere", parts)
    })
    const { plugins, ledger } = await run(Loader.loadDirectory(`${root}/folder`))
    expect(plugins.map((plugin) => plugin.root)).toEqual([`${root}/elsewhere`, `${root}/folder/b`])
    expect(ledger.diagnostics.map(({ outcome }) => outcome)).toEqual(["plugin-rejected", "source-dropped"])
  })

  it("that is itself a plugin says so", async () => {
    const { plugins, ledger } = await run(Loader.loadDirectory(scratch(parts)))
    expect([plugins, ledger.diagnostics]).toMatchObject([[], [{ code: "folder-is-plugin" }]])
  })

  it("that is missing is a diagnostic", async () => {
    expect(await run(Loader.loadDirectory(`${scratch()}/none`))).toMatchObject({
      plugins: [],
      ledger: { diagnostics: [{ code: "path-missing", outcome: "source-dropped" }] }
    })
  })
})
