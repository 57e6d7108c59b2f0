/** The fixed cases. */
import * as Schema from "effect/Schema"
import type { Case } from "./Case.ts"
import discovery from "./cases/discovery.json" with { type: "json" }
import links from "./cases/links.json" with { type: "json" }
import manifest from "./cases/manifest.json" with { type: "json" }
import mcp from "./cases/mcp.json" with { type: "json" }
import remote from "./cases/remote.json" with { type: "json" }
import skills from "./cases/skills.json" with { type: "json" }
import stdio from "./cases/stdio.json" with { type: "json" }
import { casesOf, Suite } from "./cases/Suite.ts"

export { Case, type Expectation, type File, type Files } from "./Case.ts"

const decode = Schema.decodeUnknownSync(Suite, { onExcessProperty: "error" })

export const all: ReadonlyArray<Case> = [discovery, manifest, skills, mcp, stdio, remote, links].flatMap(
  (suite) => casesOf(decode(suite))
)
