import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { ReportJson } from "../src/cli/loading/ReportJson.ts"
import { Manifest, McpConfig } from "../src/index.ts"
import { project } from "./support/files.ts"

/** A report is open, as later releases add fields. No file has an `$id`: the official ones are reserved. */
it.each([
  ["plugin", "A plugin.json that loads whole", Manifest.Manifest, "error"],
  ["mcp", "An mcp.json, as far as JSON Schema can state its rules", McpConfig.McpConfig, "error"],
  ["report", "The JSON output of inspect and validate", ReportJson, "ignore"]
] as const)(
  "schemas/%s.schema.json is current (`npm test -- -u` rewrites it)",
  async (name, title, source, onExcessProperty) => {
    const { schema, definitions } = Schema.toJsonSchemaDocument(source, { onExcessProperty })
    const document = {
      $schema: "https://json-schema.org/draft/2020-12/schema",
      title,
      ...schema,
      ...(Object.keys(definitions).length > 0 && { $defs: definitions })
    }
    await expect(`${JSON.stringify(document, undefined, 2)}\n`).toMatchFileSnapshot(
      `${project}/schemas/${name}.schema.json`
    )
  }
)
