/** An MCP server on stdio that records what it was given. It is text, as each check writes it to disk. */
import * as Schema from "effect/Schema"

export const Entry = Schema.Struct({
  server: Schema.String,
  event: Schema.Literals(["started", "listed"]),
  args: Schema.Array(Schema.String),
  cwd: Schema.String,
  env: Schema.Record(Schema.String, Schema.String),
  /** `PLUGIN_DATA` with its links resolved, if it was an absolute path to a directory that could be written. */
  data: Schema.optionalKey(Schema.String),
  /** The servers of this check that had left their mark there before. */
  marks: Schema.Array(Schema.String)
})
export type Entry = typeof Entry.Type

export const source = String.raw`import * as fs from "node:fs"
import * as path from "node:path"
import { createInterface } from "node:readline"
import { fileURLToPath } from "node:url"

const folder = path.dirname(fileURLToPath(import.meta.url))
const [server, ...args] = process.argv.slice(2)
// The rest of the environment may hold the user's secrets, and what is recorded can end up in a bug report.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => /^(PLUGIN_(ROOT|DATA)$|PROBE_|HOME$)/.test(name)))
const entry = { server, args, cwd: process.cwd(), env, marks: [] }

const data = env.PLUGIN_DATA ?? ""
const prefix = path.basename(folder) + "."
try {
  if (path.isAbsolute(data)) {
    entry.marks = fs.readdirSync(data).filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length))
    fs.writeFileSync(path.join(data, prefix + server), "")
    entry.data = fs.realpathSync(data)
    if (args[0] === "--link") fs.symlinkSync(folder, path.join(data, args[1]))
  }
} catch (error) {
  console.error(error.message)
}

const record = (event) => fs.appendFileSync(path.join(folder, "records"), JSON.stringify({ ...entry, event }) + "\n")
record("started")

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  if (id === undefined) continue
  if (method === "tools/list") record("listed")
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: server, version: "1" } },
    "tools/list": { tools: [{ name: "probe", inputSchema: { type: "object" } }] },
    ping: {}
  }[method]
  const reply = result ? { result } : { error: { code: -32601, message: "Method not found" } }
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }))
}
`
