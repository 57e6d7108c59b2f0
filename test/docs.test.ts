import { spawnSync } from "node:child_process"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { expect, it } from "vitest"
import * as Codes from "../src/cli/Codes.ts"
import { project, scratch, under } from "./support/files.ts"

const inProject = (path: string) => Path.join(project, path)
const read = (path: string) => Fs.readFileSync(inProject(path), "utf8")
const filesIn = (folder: string, ending: string) =>
  Fs.readdirSync(inProject(folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => `${folder}/${name}`)

const pages = ["README.md", ...filesIn("docs", ".md")]

it("every program in the docs compiles against the built package, and runs", () => {
  const programs = Object.fromEntries([
    ...pages.flatMap((page) =>
      [...read(page).matchAll(/^```ts\n([^]*?)^```$/gm)].map(([, code], index) => [
        `${Path.basename(page, ".md")}-${index + 1}.ts`,
        code
      ])
    ),
    ...filesIn("docs/examples", ".ts").map((file) => [Path.basename(file), read(file)])
  ])
  const root = scratch({
    ...under("src", programs),
    "package.json": '{ "type": "module" }',
    "tsconfig.json": JSON.stringify({
      include: ["src"],
      compilerOptions: {
        strict: true,
        module: "nodenext",
        types: ["node"],
        skipLibCheck: true,
        rootDir: "src",
        outDir: "out"
      }
    }),
    "node_modules/effect-agent-plugins": { link: project },
    ...Object.fromEntries(
      ["effect", "@effect", "@types", "@modelcontextprotocol"].map((name) => [
        `node_modules/${name}`,
        { link: inProject(`node_modules/${name}`) }
      ])
    ),
    home: { directory: true }
  })
  Fs.cpSync(inProject("docs/examples"), `${root}/docs/examples`, { recursive: true })

  const compiled = spawnSync(inProject("node_modules/.bin/tsc"), { cwd: root, encoding: "utf8" })
  expect({ status: compiled.status, errors: compiled.stdout }).toEqual({ status: 0, errors: "" })
  for (const name of Object.keys(programs)) {
    const { status, stdout, stderr } = spawnSync(process.execPath, [`out/${name.replace(/ts$/, "js")}`], {
      cwd: root,
      env: { PATH: process.env["PATH"], HOME: `${root}/home` },
      encoding: "utf8",
      timeout: 60_000
    })
    expect(status, `${name}\n${stdout}${stderr}`).toBe(0)
    expect(stdout, `${name} shows its result`).not.toBe("")
  }
}, 300_000)

it("every relative link in the docs leads to a file", () => {
  const broken = pages.flatMap((page) =>
    [
      ...read(page)
        .replace(/```[^]*?```|`[^`\n]*`/g, "")
        .matchAll(/\]\((?!\w+:|#)([^)#]+)/g)
    ]
      .filter(([, link = ""]) => !Fs.existsSync(Path.join(project, Path.dirname(page), link)))
      .map(([, link]) => `${page}: ${link}`)
  )
  expect(broken).toEqual([])
})

it("each diagnostic code is declared once", () => {
  expect(new Set(Codes.all.map(({ code }) => code)).size).toBe(Codes.all.length)
})

it("docs/diagnostics.md lists the codes (`npm test -- -u` rewrites it)", async () => {
  const [introduction] = read("docs/diagnostics.md").split(/(?<=^## Codes\n)/m)
  const tables = Codes.topics.map(({ title, definitions }) =>
    [
      `### ${title}\n\n| Code | § | Meaning |\n|---|---|---|`,
      ...definitions.map(
        ({ code, section = "", explanation }) =>
          `| \`${code}\` | ${section} | ${explanation.replaceAll("|", "\\|").replace(/\s*\n\s*/g, " ")} |`
      )
    ].join("\n")
  )
  await expect(`${introduction}\n${tables.join("\n\n")}\n`).toMatchFileSnapshot(
    inProject("docs/diagnostics.md")
  )
})
