import { createHash } from "node:crypto"
import { expect, it } from "vitest"
import * as ToolId from "../../src/mcp/ToolId.ts"

it("joins plain names", () => {
  expect(ToolId.of("acme-db", "run_query")).toBe("acme-db__run_query")
  expect(ToolId.of("a", "b".repeat(61))).toHaveLength(64)
  expect(ToolId.of("a", "b__c")).toBe("a__b__c")
})

it("hashes any other pair by the documented rule", () => {
  const hash = createHash("sha256").update('["acme.tools-db","run query"]').digest("hex").slice(0, 12)
  expect(ToolId.of("acme.tools-db", "run query")).toBe(`acme_tools-db_run_query_${hash}`)
})

it("gives every pair a valid id of its own", () => {
  const pieces = ["", "a", "_", "__", ".", "é😀", "x".repeat(60)]
  const names = [...new Set(pieces.flatMap((a) => pieces.flatMap((b) => pieces.map((c) => a + b + c))))]
  const ids = names.flatMap((server) => names.map((tool) => ToolId.of(server, tool)))
  expect(ids.filter((id) => !/^[a-zA-Z0-9_-]{1,64}$/.test(id))).toEqual([])
  expect(new Set(ids).size).toBe(ids.length)
})
