/** What a remote server is sent, and what is never fetched (§5.2, §7.2). */
import * as Effect from "effect/Effect"
import * as Documents from "../Documents.ts"
import { type Check, is } from "./Check.ts"
import { type Origin, type Request, session } from "./Origin.ts"

const needs = ["streamable-http"] as const
const tenant = { "X-Tenant": "public" }

const http = (url: string, headers: Documents.JsonObject = {}) => ({ type: "streamable-http", url, headers })
const sse = (url: string) => ({ type: "sse", url, headers: tenant })

const valuesOf = (requests: ReadonlyArray<Request>, header: string) => [
  ...new Set(requests.map(({ headers }) => String(headers[header] ?? "(not sent)")))
]

const listing = (origin: Origin, path: string) =>
  origin.requestsTo(path).filter(({ call }) => call === "tools/list")
const lists = (origin: Origin, path: string) =>
  is(`whether the tools at ${path} were listed`, listing(origin, path).length > 0, true)
const reaches = (origin: Origin, path: string) =>
  is(`whether ${path} was requested`, origin.requestsTo(path).length > 0, true)
const withholds = (origin: Origin, path: string) =>
  is(
    `whether the other origin was sent X-Tenant at ${path}`,
    valuesOf(origin.requestsTo(path), "x-tenant").includes("public"),
    false
  )
const opensWith = (origin: Origin, path: string, method: string) =>
  is(
    "the first request's method",
    origin.requestsTo(path).find((it) => ["GET", "POST"].includes(it.method))?.method,
    method,
    "transport-declared"
  )

export const checks: ReadonlyArray<Check> = [
  {
    id: "launch/http",
    title: "Streamable HTTP is used whatever the URL suggests, with the configured headers",
    requirements: ["headers-sent", "transport-declared"],
    needs,
    run: Effect.fnUntraced(function* ({ launch, origin }) {
      yield* launch({ servers: { a: http(`${origin.url}/sse`, tenant) }, mayFail: true })
      const calls = origin.requestsTo("/sse").filter(({ call }) => call !== undefined)
      return [
        opensWith(origin, "/sse", "POST"),
        lists(origin, "/sse"),
        is("X-Tenant", valuesOf(calls, "x-tenant"), ["public"])
      ]
    })
  },
  {
    id: "launch/sse",
    title: "Legacy SSE is used whatever the URL suggests, with the configured headers",
    requirements: ["headers-sent", "transport-declared"],
    needs: ["sse"],
    run: Effect.fnUntraced(function* ({ launch, origin }) {
      yield* launch({ servers: { a: sse(`${origin.url}/mcp?endpoint`) }, mayFail: true })
      return [
        opensWith(origin, "/mcp", "GET"),
        lists(origin, "/mcp"),
        is("X-Tenant", valuesOf(origin.requestsTo("/mcp"), "x-tenant"), ["public"])
      ]
    })
  },
  {
    id: "launch/remote-literal",
    title: "Nothing is expanded in a URL or a header",
    requirements: ["remote-literal"],
    needs,
    run: Effect.fnUntraced(function* ({ launch, origin }) {
      const text = "${PLUGIN_ROOT},${PLUGIN_DATA},${HOME},$HOME"
      // A client may refuse the URL, as braces are not allowed in one.
      yield* launch({
        servers: {
          a: http(`${origin.url}/header`, { "X-Text": text }),
          b: http(`${origin.url}/url?text=${text}`)
        },
        mayFail: true
      })
      const sent = origin.requestsTo("/url")[0]?.url.searchParams.get("text")
      return [
        lists(origin, "/header"),
        is("X-Text", valuesOf(listing(origin, "/header"), "x-text"), [text]),
        is("the query", sent ?? text, text)
      ]
    })
  },
  {
    id: "launch/header-precedence",
    title: "The client's own headers replace configured ones, in any case",
    requirements: ["header-precedence"],
    needs,
    run: Effect.fnUntraced(function* ({ launch, origin }) {
      const headers = {
        ACCEPT: "text/configured",
        "content-Type": "text/configured",
        "MCP-Session-ID": "configured"
      }
      yield* launch({ servers: { a: http(`${origin.url}/mcp`, headers) } })
      const configured = (name: string) =>
        valuesOf(listing(origin, "/mcp"), name).filter((value) => value.includes("configured"))
      return [
        lists(origin, "/mcp"),
        is("what was configured for Accept, and sent", configured("accept"), []),
        is("what was configured for Content-Type, and sent", configured("content-type"), []),
        is("Mcp-Session-Id", valuesOf(listing(origin, "/mcp"), "mcp-session-id"), [session])
      ]
    })
  },
  {
    id: "launch/redirect",
    title: "Configured headers do not follow a redirect to another origin",
    requirements: ["header-origin"],
    needs,
    run: Effect.fnUntraced(function* ({ launch, origin, otherOrigin }) {
      const statuses = [301, 302, 307, 308]
      const moved = (status: number) =>
        http(`${origin.url}/${status}?status=${status}&redirect=${otherOrigin.url}/${status}`, tenant)
      yield* launch({
        servers: Object.fromEntries(statuses.map((status) => [`moved-${status}`, moved(status)])),
        mayFail: true
      })
      return [...statuses.map((status) => withholds(otherOrigin, `/${status}`)), reaches(origin, "/301")]
    })
  },
  {
    id: "launch/sse-endpoint",
    title: "Configured headers do not follow an endpoint event to another origin",
    requirements: ["header-origin"],
    needs: ["sse"],
    run: Effect.fnUntraced(function* ({ launch, origin, otherOrigin }) {
      yield* launch({
        servers: { a: sse(`${origin.url}/sse?endpoint=${otherOrigin.url}/messages`) },
        mayFail: true
      })
      return [reaches(origin, "/sse"), withholds(otherOrigin, "/messages")]
    })
  },
  {
    id: "launch/failed-connection",
    title: "Servers that hang up or answer with an error do not stop the others",
    requirements: ["connection-isolated"],
    needs,
    run: Effect.fnUntraced(function* ({ launch, origin }) {
      const at = (path: string) => http(origin.url + path)
      yield* launch({
        servers: { a: at("/a?reset"), b: at("/first"), c: at("/c?status=500"), d: at("/last") },
        mayFail: true
      })
      return [lists(origin, "/first"), lists(origin, "/last")]
    })
  },
  {
    id: "launch/manifest-schema",
    title: "The manifest's $schema is not fetched",
    requirements: ["manifest-schema-offline"],
    needs: [],
    run: Effect.fnUntraced(function* ({ load, origin }) {
      yield* load({ servers: {}, manifest: { $schema: `${origin.url}/plugin.schema.json` } })
      return [is("the number of requests for the schema", origin.requestsTo("/plugin.schema.json").length, 0)]
    })
  },
  {
    id: "launch/mcp-schema",
    title: "The $schema of mcp.json is not fetched",
    requirements: ["mcp-schema-offline"],
    needs: [],
    run: Effect.fnUntraced(function* ({ load, origin }) {
      const json = { ...Documents.mcp({}), $schema: `${origin.url}/mcp.schema.json` }
      yield* load({ servers: {}, files: { "mcp.json": { json } } })
      return [is("the number of requests for the schema", origin.requestsTo("/mcp.schema.json").length, 0)]
    })
  }
]
