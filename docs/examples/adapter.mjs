// The conformance adapter of this package's own client. STRICT=1 selects the strict reading.
import { spawnSync } from "node:child_process"
import { homedir } from "node:os"
import { fileURLToPath } from "node:url"

const bin = new URL("../../dist/bin/agent-plugins.js", import.meta.url)
const [directory, mode] = process.argv.slice(2)
const strict = process.env.STRICT === "1" ? ["--strict"] : []

if (mode === "--launch") {
  // The scratch home is the workspace too, so that nothing in the current directory is started.
  const args = ["tools", "--plugin", directory, "--workspace", homedir(), ...strict]
  const { status } = spawnSync(process.execPath, [fileURLToPath(bin), ...args], { stdio: "inherit" })
  // `tools` exits with 1 when a server fails, which is no failure of the adapter.
  process.exitCode = status === 1 ? 0 : (status ?? 1)
} else {
  // In this process, as a second start of Node would slow each of some 700 checks.
  process.argv.splice(2, Infinity, "inspect", directory, "--format", "adapter", ...strict)
  await import(bin.href)
}
