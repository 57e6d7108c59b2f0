/** On Windows `npx` is `npx.cmd`, which only cmd.exe can run. cross-spawn finds it and escapes for it. */
import crossSpawn from "cross-spawn"
import type { Launch } from "./Launch.ts"

export const adapt = (launch: Launch): Launch & { readonly shell?: string } => {
  const { command, args, options } = crossSpawn._parse(launch.command, launch.args, {
    cwd: launch.cwd,
    env: launch.env
  })
  const line = options.windowsVerbatimArguments === true ? args.at(-1) : undefined
  // `shell` is the only way to hand over an escaped line verbatim, and it puts the outer quotes back.
  return line === undefined
    ? { ...launch, command, args }
    : { ...launch, command: line.slice(1, -1), args: [], shell: command }
}
