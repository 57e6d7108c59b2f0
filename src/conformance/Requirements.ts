/** What Agent Plugins 1.0.0 asks of a client. */
import * as Schema from "effect/Schema"
import * as Components from "./requirements/components.ts"
import * as Package from "./requirements/package.ts"
import type { Row } from "./requirements/row.ts"
import * as Runtime from "./requirements/runtime.ts"

const rows = [...Package.rows, ...Components.rows, ...Runtime.rows]

export const Id = Schema.Literals(rows.map(({ id }) => id)).annotate({ identifier: "Requirement" })
export type Id = typeof Id.Type

export type Requirement = Row<Id>

/** In the order of the specification. */
export const all: ReadonlyArray<Requirement> = rows

/** What a client may support or leave out (§7.2.1, §11.2). */
export const Feature = Schema.Literals(["skills", "stdio", "streamable-http", "sse"])
export type Feature = typeof Feature.Type
