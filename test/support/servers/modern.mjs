// A server of the 2026 revision alone, on the official SDK. It serves stdio, or with "http" that.
import { appendFileSync } from "node:fs"
import { createServer } from "node:http"
import { buffer } from "node:stream/consumers"
import { createMcpHandler, Server } from "@modelcontextprotocol/server"
import { serveStdio } from "@modelcontextprotocol/server/stdio"

const make = (names = ["echo", "grow"]) => {
  const server = new Server(
    { name: "modern", version: "1" },
    { capabilities: { tools: { listChanged: true } } }
  )
  const inputSchema = { type: "object", properties: { value: { type: "string", "x-mcp-header": "Value" } } }
  server.setRequestHandler("tools/list", () => ({ tools: names.map((name) => ({ name, inputSchema })) }))
  server.setRequestHandler("tools/call", async ({ params }) => {
    if (params.name === "grow") {
      names.push(params.arguments.value)
      await server.sendToolListChanged()
    }
    return { content: [{ type: "text", text: params.arguments.value }] }
  })
  return server
}

if (process.argv.includes("http")) {
  const handler = createMcpHandler(() => make(), { legacy: "reject" })
  const answer = async (request, response) => {
    const { method, headers, url } = request
    const body = method === "POST" ? { body: await buffer(request) } : {}
    const result = await handler.fetch(
      new Request(`http://${headers.host}${url}`, { method, headers, ...body })
    )
    response.writeHead(result.status, Object.fromEntries(result.headers))
    for await (const chunk of result.body ?? []) response.write(chunk)
    response.end()
  }
  createServer((request, response) => void answer(request, response)).listen(0, "127.0.0.1")
} else {
  appendFileSync(`${process.env.PLUGIN_DATA}/events`, `${JSON.stringify({ started: process.pid })}\n`)
  serveStdio(() => make(process.argv.includes("bad-tools") ? ["echo", 7] : undefined), { legacy: "reject" })
}
