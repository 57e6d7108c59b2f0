import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { onTestFinished } from "vitest"

export const project = Path.resolve(import.meta.dirname, "../..")

export type Content = string | Uint8Array | { readonly link: string } | { readonly directory: true }
export type Tree = Readonly<Record<string, Content>>

type Writer = Pick<typeof Fs, "mkdirSync" | "writeFileSync" | "symlinkSync">

export const write = (root: string, tree: Tree, fs: Writer = Fs) => {
  for (const [name, content] of Object.entries(tree)) {
    const path = Path.join(root, name)
    fs.mkdirSync(Path.dirname(path), { recursive: true })
    if (typeof content === "string" || content instanceof Uint8Array) fs.writeFileSync(path, content)
    else if ("link" in content) fs.symlinkSync(content.link, path)
    else fs.mkdirSync(path, { recursive: true })
  }
  return root
}

/** Writes a tree into a new directory, which is removed when the test ends. */
export const scratch = (tree: Tree = {}) => {
  const root = Fs.realpathSync(Fs.mkdtempSync(Path.join(Os.tmpdir(), "agent-plugins-")))
  onTestFinished(() => Fs.rmSync(root, { recursive: true, force: true }))
  return write(root, tree)
}

export const under = (prefix: string, tree: Tree): Tree =>
  Object.fromEntries(Object.entries(tree).map(([name, content]) => [`${prefix}/${name}`, content]))

export const manifestId = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
export const mcpId = "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json"

export const manifest = (fields: object = {}) =>
  JSON.stringify({ $schema: manifestId, name: "acme", ...fields }, undefined, 2)

export const mcp = (mcpServers: unknown) => JSON.stringify({ $schema: mcpId, mcpServers }, undefined, 2)

export const skill = (name: string, more = "", body = "Steps.\n") =>
  `---\nname: ${name}\ndescription: Handles ${name}.\n${more}---\n${body}`
