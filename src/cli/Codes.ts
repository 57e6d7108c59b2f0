/** Every diagnostic code, by topic. `explain` and docs/diagnostics.md come from here. */
import * as File from "../core/codes/File.ts"
import * as Manifest from "../core/codes/Manifest.ts"
import * as Mcp from "../core/codes/Mcp.ts"
import * as Server from "../core/codes/Server.ts"
import * as Skill from "../core/codes/Skill.ts"
import type { Definition } from "../core/Problem.ts"

export interface Topic {
  readonly title: string
  readonly definitions: ReadonlyArray<Definition>
}

const topic = (title: string, codes: Record<string, { readonly definition: Definition }>): Topic => ({
  title,
  definitions: Object.values(codes)
    .map((code) => code.definition)
    .sort((a, b) => (a.code < b.code ? -1 : 1))
})

export const topics: ReadonlyArray<Topic> = [
  topic("Any file", File),
  topic("The manifest", Manifest),
  topic("Skills", Skill),
  topic("mcp.json", Mcp),
  topic("A server's entry", Server)
]

export const all: ReadonlyArray<Definition> = topics.flatMap(({ definitions }) => definitions)
