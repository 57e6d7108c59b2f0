import { expect, it } from "vitest"
import { manifest, mcp, scratch, skill, under } from "../support/files.ts"
import { load } from "../support/load.ts"

/** It has a fault in each file, so that places are compared too. */
const texts = {
  "plugin.json": manifest({ description: "Déjà vu", hooks: {} }),
  "mcp.json": mcp({ ok: { type: "stdio", command: "./bin/my server" }, bad: { type: "http" } }),
  "skills/a/SKILL.md": "---\nname: a\ndescription: |\n  Crème\n  brûlée\nhint: x\n---\nSteps.\n",
  "skills/b/SKILL.md": skill("b", "license: a: b\n")
}

const loadSaved = async (save: (text: string) => string | Uint8Array, folder = "plugin") => {
  const files = Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, save(text)]))
  const root = `${scratch(under(folder, files))}/${folder}`
  return JSON.parse(JSON.stringify(await load(root)).replaceAll(root, ""))
}

it.each<[string, (text: string) => string]>([
  ["a byte order mark", (text) => `\ufeff${text}`],
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["CR", (text) => text.replaceAll("\n", "\r")],
  ["both", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["no last line break", (text) => text.replace(/\n(Steps\.\n)?$/, "")]
])("%s changes nothing", async (_, save) => {
  const clean = await loadSaved((text) => text)
  expect(clean).toMatchObject({ skills: ["a"], servers: ["ok"], diagnostics: { length: 4 } })
  expect(await loadSaved(save, "My Plugins é/new (1)")).toEqual(clean)
})

it.each(["utf16le", "latin1"] as const)("%s is named as not UTF-8", async (encoding) => {
  const mark = encoding === "utf16le" ? "\ufeff" : ""
  const { diagnostics } = await loadSaved((text) => Buffer.from(mark + text, encoding))
  expect(diagnostics).toMatchObject([
    { outcome: "plugin-rejected", message: expect.stringContaining("not UTF-8") }
  ])
})
