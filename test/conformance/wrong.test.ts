import * as Arbitrary from "effect/Arbitrary"
import { expect, it } from "vitest"
import { type Cases, Generators, Requirements } from "../../src/conformance/index.ts"
import * as Launch from "../../src/conformance/launch/Launch.ts"
import * as Generated from "../../src/conformance/run/Generated.ts"
import * as Judge from "../../src/conformance/run/Judge.ts"
import * as Support from "../../src/conformance/run/Support.ts"
import { run } from "../support/services.ts"
import { adapterOf } from "./clients/launch.ts"
import { load } from "./clients/load.ts"
import { rules } from "./clients/rules.ts"
import { whenLaunching, whenLoading, type Wrong } from "./clients/wrong.ts"
import { judge, writeCases } from "./support.ts"

/** Each plugin is written once, and judged without the runner for every client. */
const faultOf =
  (changes: Wrong[2]) =>
  ({ one, directory }: { one: Cases.Case; directory: string }) =>
    Judge.judge(one, Support.usual, load({ ...rules, ...changes }, directory).answer).faults[0]?.requirement

it("the cases catch each client that loads wrongly, and name its requirement more than any other", async () => {
  const cases = await writeCases()
  const misses = whenLoading.flatMap(([name, breaks, changes]) => {
    const named = cases.flatMap((one) => faultOf(changes)(one) ?? [])
    const times = (id: string) => named.filter((other) => other === id).length
    return times(breaks) > 0 && named.every((other) => times(other) <= times(breaks))
      ? []
      : [`${name}: ${named.join()}`]
  })
  expect(whenLoading.length).toBeGreaterThanOrEqual(40)
  expect(misses).toEqual([])
})

it("a default run's generated plugins catch nine in ten of them, each shrunk to at most four files", async () => {
  const generated: Array<Cases.Case> = []
  for (let number = 1; number <= 200; number++) {
    const id = Generated.idOf(number)
    await run(
      Arbitrary.checkEffect(
        Generators.plugin,
        (one) => generated.push({ ...one, id }) > 0,
        Generated.optionsOf(1, id)
      )
    )
  }
  const plugins = await writeCases(generated)
  const misses: Array<string> = []
  for (const [name, breaks, changes] of whenLoading) {
    const first = plugins.find(faultOf(changes))
    const [failure] = first ? (await judge(adapterOf(changes), { only: [first.one.id] })).failures : []
    if (failure?.requirement !== breaks) misses.push(`${name}: ${failure?.requirement}`)
    expect(Object.keys(failure?.files ?? {}).length, name).toBeLessThanOrEqual(4)
  }
  expect(misses.length, misses.join("\n")).toBeLessThanOrEqual(whenLoading.length / 10)
})

it.each(whenLaunching)(
  "the launch checks catch a client that %s, under %s",
  async (_name, breaks, changes) => {
    const supports = Requirements.Feature.literals
    const only = Launch.checks.filter(({ requirements }) => requirements.includes(breaks)).map(({ id }) => id)
    const { failures } = await judge(adapterOf({ ...changes, transports: [...supports] }), {
      launch: true,
      supports,
      only
    })
    expect(new Set(failures.map(({ requirement }) => requirement))).toEqual(new Set([breaks]))
  }
)
