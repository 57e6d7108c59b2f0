import { spawnSync } from "node:child_process"
import * as Path from "node:path"
import { project } from "./files.ts"

export const bin = Path.join(project, "dist/bin/agent-plugins.js")

/** Runs the built command. It inherits only PATH, so it sees no real home. */
export const agentPlugins = (
  args: ReadonlyArray<string>,
  options: { cwd?: string; env?: Record<string, string>; input?: string } = {}
) => {
  const { status, stdout, stderr } = spawnSync(process.execPath, [bin, ...args], {
    ...options,
    env: { PATH: process.env["PATH"], ...options.env },
    encoding: "utf8",
    maxBuffer: 2 ** 29,
    timeout: 110_000
  })
  return { status, stdout, stderr }
}
