/** The second client's connections. It dials nothing but the loopback servers of the launch checks. */
import * as Effect from "effect/Effect"
import { execFile } from "node:child_process"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Adapter } from "../../../src/conformance/index.ts"
import { load } from "./load.ts"
import { type Fields, isBelow, isMap, isStrings, rules } from "./rules.ts"

type Variables = Record<string, string>

const messages = [
  { jsonrpc: "2.0", id: 1, method: "initialize", params: { protocolVersion: "2025-06-18" } },
  { jsonrpc: "2.0", id: 2, method: "tools/list" }
].map((message) => JSON.stringify(message))

export const launchRules = {
  ...rules,
  dataDirectory: (home: string, manifest: Fields) => Path.join(home, String(manifest["name"])),
  prepare: (data: string): unknown => Fs.mkdirSync(data, { recursive: true }),
  rootVariable: (root: string, _given: string) => root,
  expand: (text: string, variables: Variables) =>
    text.replace(/\$\{(PLUGIN_ROOT|PLUGIN_DATA)\}/g, (_, name: string) => variables[name] ?? ""),
  envName: (name: string, _variables: Variables) => name,
  overlay: (base: Variables, env: Variables) => ({ ...base, ...env }),
  defaultCwd: (root: string, _program: string) => root,
  cwd: (cwd: string, _root: string) => cwd,
  checksDataCwd: true,
  commandBase: (root: string, _cwd: string) => root,
  argv: (args: Array<string>) => args,
  transport: (type: unknown, _url: string) => type,
  headers: (configured: Variables, own: Variables, _variables: Variables) =>
    new Headers({ ...Object.fromEntries(new Headers(configured)), ...own }),
  redirect: "error" as "error" | "follow",
  trustsEndpoint: false,
  stopsAtFailure: false,
  fetchesSchemaOf: [] as Array<string>
}

export type LaunchRules = typeof launchRules

const start = (r: LaunchRules, root: string, home: string, entry: Fields, variables: Variables) => {
  const expand = (text: unknown) => r.expand(String(text), variables)
  const command = String(entry["command"])
  const cwd =
    entry["cwd"] === undefined
      ? r.defaultCwd(root, Path.join(root, command))
      : r.cwd(Path.resolve(root, expand(entry["cwd"])), root)
  if (r.checksDataCwd && ![root, home].some((place) => isBelow(place, Fs.realpathSync(cwd))))
    throw new Error("escapes")
  const configured = Object.entries(isMap(entry["env"]) ? entry["env"] : {})
  const env = r.overlay(
    { PATH: Path.dirname(process.execPath), HOME: home },
    Object.fromEntries(configured.map(([name, value]) => [r.envName(name, variables), expand(value)]))
  )
  const program = command.startsWith("./") ? Path.join(r.commandBase(root, cwd), command) : command
  const args = r.argv(isStrings(entry["args"]) ? entry["args"].map(expand) : [])
  return new Promise((resolve, reject) => {
    const { stdin } = execFile(program, args, { cwd, env: { ...env, ...variables } }, (error) =>
      error ? reject(error) : resolve(undefined)
    )
    stdin?.on("error", () => {}).end(`${messages.join("\n")}\n`)
  })
}

const request = async (url: string, init: RequestInit = {}) => {
  if (new URL(url).hostname !== "127.0.0.1") throw new Error(`${url} is not a server of the launch checks`)
  const response = await fetch(url, init)
  if (!response.ok) throw new Error(await response.text())
  return response
}

const dial = async (r: LaunchRules, entry: Fields, variables: Variables) => {
  let url = String(entry["url"])
  const own: Variables = { accept: "application/json, text/event-stream", "content-type": "application/json" }
  const init = () => ({
    headers: r.headers(isMap(entry["headers"]) ? entry["headers"] : {}, own, variables),
    redirect: r.redirect
  })
  if (r.transport(entry["type"], url) === "sse") {
    const event = await (await request(url, init())).body?.getReader().read()
    const endpoint = new URL(/data: (.*)/.exec(new TextDecoder().decode(event?.value))?.[1] ?? "", url)
    if (endpoint.origin !== new URL(url).origin && !r.trustsEndpoint) throw new Error("another origin")
    url = endpoint.href
  }
  for (const body of messages) {
    const response = await request(url, { ...init(), method: "POST", body })
    own["mcp-session-id"] = response.headers.get("mcp-session-id") ?? ""
    await response.text()
  }
}

export const adapterOf = (changes: Partial<LaunchRules> = {}): Adapter.Adapter => {
  const r = { ...launchRules, ...changes }
  return (directory, { home, launch }) =>
    Effect.promise(async () => {
      const { root, manifest, servers, answer } = load(r, directory)
      for (const file of r.fetchesSchemaOf) {
        await request(JSON.parse(Fs.readFileSync(Path.join(root, file), "utf8")).$schema).catch(() => {})
      }
      if (!launch) return answer
      const variables = {
        PLUGIN_ROOT: r.rootVariable(root, directory),
        PLUGIN_DATA: r.dataDirectory(home, manifest)
      }
      r.prepare(variables.PLUGIN_DATA)
      for (const { entry } of servers) {
        try {
          await (entry["type"] === "stdio"
            ? start(r, root, home, entry, variables)
            : dial(r, entry, variables))
        } catch {
          if (r.stopsAtFailure) return
        }
      }
    })
}
