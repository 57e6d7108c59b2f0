/** One cold load in a process of its own: the memory that its result keeps, and its longest pause. */
import * as contenders from "./contenders.mjs"

const [layer, input] = process.argv.slice(2)
const { run, check } = contenders.loader(
  JSON.parse(input),
  layer === "sync" ? contenders.sync : contenders.stock
)

const inUse = () => {
  globalThis.gc()
  const { heapUsed, external } = process.memoryUsage()
  return (heapUsed + external) / 1e6
}

const before = inUse()
let pause = 0
let last = performance.now()
const tick = () => {
  pause = Math.max(pause, performance.now() - last)
  last = performance.now()
}
const timer = setInterval(tick, 1)
const result = await run()
tick()
clearInterval(timer)

const retained = inUse() - before
check(result)
console.log(JSON.stringify({ retained, pause }))
