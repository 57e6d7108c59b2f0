/** The loader against the floor, against itself with faults, and against itself at ten times the size. */
import { execFileSync } from "node:child_process"
import { floor, loader, stock, sync } from "./contenders.mjs"
import { generate } from "./inputs.mjs"
import { interleave, row } from "./measure.mjs"

export const loading = async (standard, scratch) => {
  const faulty = generate(`${scratch}/faulty`, 1000, { faulty: true })
  const times = await interleave(
    {
      floor: floor(standard),
      sync: loader(standard, sync),
      stock: loader(standard, stock),
      faulty: loader(faulty, sync)
    },
    { rounds: 21, warmups: 3 }
  )
  return [
    row("Standard set with layerSyncReads, against the floor", times.sync, times.floor, 3),
    row("Standard set on the stock file system, against the floor", times.stock, times.floor, 10),
    row("A fault in every plugin, against none", times.faulty, times.sync, 2)
  ]
}

export const scale = async (standard, scratch) => {
  const large = generate(`${scratch}/large`, 10_000)
  const times = await interleave(
    { standard: loader(standard, sync), large: loader(large, sync) },
    { rounds: 7, warmups: 1 }
  )
  const footprint = (layer) => {
    const script = [process.execPath, "--expose-gc", `${import.meta.dirname}/footprint.mjs`]
    const args = ["-c", 'ulimit -n 256 && exec "$@"', "sh", ...script, layer, JSON.stringify(large)]
    const { retained, pause } = JSON.parse(execFileSync("sh", args))
    return [
      row(`10,000 plugins, ${layer}, 256 open files: MB retained, against the limit`, retained, 150, 1),
      row(`10,000 plugins, ${layer}, 256 open files: longest pause, against the limit`, pause, 50, 1)
    ]
  }
  return [
    row("10,000 plugins, against 1,000", times.large, times.standard, 12),
    ...footprint("sync"),
    ...footprint("stock")
  ]
}
