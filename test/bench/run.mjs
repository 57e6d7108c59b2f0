/** `npm run bench` runs every part; `npm run bench -- loading startup` only those named. */
import { mkdtempSync, realpathSync, rmSync } from "node:fs"
import * as Os from "node:os"
import { generate } from "./inputs.mjs"
import { loading, scale } from "./loading.mjs"
import reload from "./reload.mjs"
import servers from "./servers.mjs"
import { startup } from "./startup.mjs"

const parts = { loading, startup, reload: ({ directory }) => reload(directory), servers, scale }
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)
if (!chosen.every((name) => Object.hasOwn(parts, name))) {
  console.error(`The parts are: ${Object.keys(parts).join(", ")}`)
  process.exit(2)
}

const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 })

console.log(`Node ${process.version}, ${Os.availableParallelism()} cores of ${Os.cpus()[0].model}\n`)
console.log("| Work | Ours (ms) | Against (ms) | Ratio | Target | |\n|---|--:|--:|--:|--:|---|")
const scratch = realpathSync(mkdtempSync(`${Os.tmpdir()}/agent-plugins-bench-`))
try {
  const standard = generate(`${scratch}/standard`, 1000)
  for (const name of chosen) {
    for (const { work, ours, baseline, ratio, target } of await parts[name](standard, scratch)) {
      const verdict = ratio <= target ? "met" : "missed"
      console.log(`| ${work} | ${[ours, baseline, ratio, target].map(figure).join(" | ")} | ${verdict} |`)
    }
  }
} finally {
  rmSync(scratch, { recursive: true })
}
