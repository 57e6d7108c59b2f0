// An MCP server with no dependencies: JSON-RPC on standard input and output, one message a line.
import { createInterface } from "node:readline"

const tool = {
  name: "count",
  description: "Counts the words in a text.",
  inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  annotations: { readOnlyHint: true }
}

const count = ({ text } = {}) => {
  if (typeof text !== "string") {
    return { content: [{ type: "text", text: '"text" must be a string' }], isError: true }
  }
  const words = text.match(/\S+/g)?.length ?? 0
  return {
    content: [{ type: "text", text: `${words} ${words === 1 ? "word" : "words"}` }],
    structuredContent: { words }
  }
}

const answer = (method, params) => {
  switch (method) {
    case "initialize": {
      const serverInfo = { name: "words", version: "1.0.0" }
      return { result: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo } }
    }
    case "ping":
      return { result: {} }
    case "tools/list":
      return { result: { tools: [tool] } }
    case "tools/call":
      return params.name === tool.name
        ? { result: count(params.arguments) }
        : { error: { code: -32602, message: `Unknown tool: ${params.name}` } }
    default:
      return { error: { code: -32601, message: `Unknown method: ${method}` } }
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  // A message without an id is a notification, and gets no answer.
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer(method, params) }))
}
