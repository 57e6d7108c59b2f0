/** The smallest valid files of a plugin. */
import type { Json } from "effect/Schema"

export type JsonObject = Readonly<Record<string, Json>>

export const schemaOf = (kind: "plugin" | "mcp", version = "1.0.0"): string =>
  `https://agent-plugins.org/schemas/${version}/${kind}.schema.json`

export const manifest: JsonObject = { $schema: schemaOf("plugin"), name: "sample" }

export const mcp = (mcpServers: JsonObject): JsonObject => ({ $schema: schemaOf("mcp"), mcpServers })

export const skill = (name: string): string => `---\nname: "${name}"\ndescription: Works\n---\n`
