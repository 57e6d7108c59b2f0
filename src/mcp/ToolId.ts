/** The name that a model sees. It depends on the server and the tool alone, so no other plugin can change it. */
import { createHash } from "node:crypto"

const clean = (name: string): string => name.replace(/[^a-zA-Z0-9-]+/g, "_")

/**
 * A plain id splits at its first `__`, and so names one pair. A hashed id holds no `__`, and so is never
 * another tool's plain one.
 */
export const of = (server: string, tool: string): string => {
  const plain = `${server}__${tool}`
  if (/^[a-zA-Z0-9_-]{1,64}$/.test(plain) && plain.indexOf("__") === server.length) return plain
  const hash = createHash("sha256")
    .update(JSON.stringify([server, tool]))
    .digest("hex")
  const stem = clean(`${clean(server).slice(0, 24)}_${tool}`).slice(0, 51)
  return clean(`${stem}_${hash.slice(0, 12)}`)
}
