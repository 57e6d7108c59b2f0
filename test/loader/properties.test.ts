import { expect, it } from "@effect/vitest"
import * as Arbitrary from "effect/Arbitrary"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { Ledger, Loader } from "../../src/index.ts"
import { among, below, joined } from "../support/arbitrary.ts"
import { type Content, manifest, mcp, scratch, skill, type Tree, under } from "../support/files.ts"
import { outcomeOf } from "../support/load.ts"
import { memory } from "../support/memory.ts"
import { node } from "../support/services.ts"

const skillFaults: ReadonlyArray<Content> = [
  "",
  skill("other"),
  "---\nname: [\n---\n",
  new Uint8Array([0xff]),
  { link: "/outside/SKILL.md" }
]
const serverFaults = [null, { type: "http" }, { type: "stdio", command: "./../x" }, { type: "sse", url: "x" }]

/** A component is healthy, or has the fault of that number. */
const Part = among([undefined, undefined, 0, 1, 2, 3, 4])
const Plan = Arbitrary.all({
  skills: Arbitrary.array(Part, { minLength: 1, maxLength: 5 }),
  servers: Arbitrary.array(Part, { minLength: 1, maxLength: 5 })
})
type Plan = typeof Plan extends Arbitrary.Arbitrary<infer A> ? A : never

const build = ({ skills, servers }: Plan): Tree => ({
  "plugin.json": manifest(),
  "mcp.json": mcp(
    Object.fromEntries(
      servers.map((fault, n) => [
        `m${n}`,
        fault === undefined ? { type: "stdio", command: "x" } : serverFaults[fault % 4]
      ])
    )
  ),
  ...Object.fromEntries(
    skills.map((fault, n) => [`skills/s${n}/SKILL.md`, skillFaults[fault ?? -1] ?? skill(`s${n}`)])
  )
})

const outside = { "outside/SKILL.md": skill("outside") }
const loadInMemory = (tree: Tree) =>
  Effect.provide(outcomeOf("/p"), memory({ ...under("p", tree), ...outside }))

it.effect.prop(
  "a fault in one component changes nothing else",
  { plan: Plan, kind: among(["skills", "servers"] as const), at: below(5), fault: below(5) },
  Effect.fnUntraced(function* ({ plan, kind, at, fault }) {
    const index = at % plan[kind].length
    const name = `${kind === "skills" ? "s" : "m"}${index}`
    const before = yield* loadInMemory(build({ ...plan, [kind]: plan[kind].with(index, undefined) }))
    const after = yield* loadInMemory(build({ ...plan, [kind]: plan[kind].with(index, fault) }))

    expect(before[kind]).toContain(name)
    expect(after.plugin).toEqual({
      ...before.plugin,
      [kind]: before.plugin?.[kind].filter((it) => it.name !== name)
    })
    // An entry of another length moves the lines below it.
    const others = ({ diagnostics }: Ledger.Ledger) =>
      diagnostics.filter(({ subject }) => subject !== name).map((it) => ({ ...it, line: 0 }))
    expect(others(after)).toEqual(others(before))
    expect(after.diagnostics.some(({ subject, severity }) => subject === name && severity === "error")).toBe(
      true
    )
  })
)

it.effect.prop(
  "the result is the same for any listing order, timing and concurrency",
  {
    plans: Arbitrary.array(Plan, { minLength: 2, maxLength: 4 }),
    noise: Arbitrary.array(below(20), { minLength: 7, maxLength: 13 }),
    concurrency: among([2, 3, 64])
  },
  Effect.fnUntraced(function* ({ plans, noise, concurrency }) {
    const tree = Object.assign({ ...outside }, ...plans.map((plan, n) => under(`f/p${n}`, build(plan))))
    let turn = 0
    const next = () => noise[turn++ % noise.length] ?? 0
    const shaken = memory(tree, {
      before: () => Effect.replicateEffect(Effect.yieldNow, next(), { discard: true }),
      order: (entries) =>
        entries
          .map((entry) => ({ entry, key: next() }))
          .sort((a, b) => a.key - b.key)
          .map(({ entry }) => entry)
    })
    const both = (concurrency: number) =>
      Effect.all([Loader.loadDirectory("/f", { concurrency }), Loader.loadPlugin("/f/p0", { concurrency })])
    expect(yield* Effect.provide(both(concurrency), shaken)).toEqual(
      yield* Effect.provide(both(1), memory(tree))
    )
  }),
  { arbitrary: { runs: 50 } }
)

const places = ["plugin.json", "mcp.json", "skills", "skills/a", "skills/a/SKILL.md", "hop", "real/hop"]
const Target = Arbitrary.all({
  start: among(["", "../", "../../", "../../../", "hop/", "hop/../", "real/hop/../", "@/"]),
  middle: joined(["real/", "p/", "p-2/", "p-2/skills/../", "../", "hop/"], 2),
  isSameKind: among([true, true, true, false])
})

it.effect.prop(
  "nothing outside the root is read or listed, whatever the links",
  {
    links: Arbitrary.array(Arbitrary.all({ place: among(places), target: Target }), {
      minLength: 1,
      maxLength: 4
    })
  },
  Effect.fnUntraced(function* ({ links }) {
    const parts = build({ skills: [], servers: [undefined] })
    const whole = { ...parts, "skills/a/SKILL.md": skill("a") }
    const top = scratch({ ...whole, ...under("p", whole), ...under("p/real", whole), ...under("p-2", whole) })
    // The deepest first, so that no link is written through another.
    for (const { place, target } of links.toSorted((a, b) => b.place.length - a.place.length)) {
      const end = target.isSameKind && !place.endsWith("hop") ? place : "."
      Fs.rmSync(`${top}/p/${place}`, { recursive: true, force: true })
      Fs.symlinkSync(target.start.replace("@", top) + target.middle + end, `${top}/p/${place}`)
    }

    const fs = yield* Effect.provide(FileSystem.FileSystem, node)
    const opened: Array<string> = []
    const note = (path: string) => (opened.push(Fs.realpathSync.native(path)), path)
    yield* Effect.gen(function* () {
      const { plugin } = yield* outcomeOf(`${top}/p`)
      for (const path of plugin ? places.flatMap((place) => [place, `${place}/plugin.json`]) : []) {
        yield* Effect.ignore(Loader.files(plugin!).read(path))
      }
    }).pipe(
      Effect.provideService(FileSystem.FileSystem, {
        ...fs,
        readFile: (path) => fs.readFile(note(path)),
        readDirectoryEntries: (path) => fs.readDirectoryEntries(note(path))
      }),
      Effect.provide(node)
    )
    expect(opened).toContain(`${top}/p`)
    expect(opened.filter((path) => Path.relative(`${top}/p`, path).startsWith(".."))).toEqual([])
  }),
  { arbitrary: { runs: 100 } }
)

const healthy = {
  "plugin.json": manifest({ author: { name: "x" }, keywords: ["a"], extensions: { a: {} } }),
  "mcp.json": mcp({
    a: { type: "stdio", command: "./x", args: ["y"], env: { A: "b" }, cwd: "./" },
    b: { type: "sse", url: "https://example.com", headers: { A: "b" } }
  }),
  "skills/a/SKILL.md": skill("a", "metadata:\n  a: b\nlicense: >\n  x\n")
}
const Splice = Arbitrary.all({
  at: below(400),
  cut: below(6),
  bytes: Arbitrary.flatMap(below(4), (kind) =>
    kind === 0
      ? Arbitrary.schema(Schema.Uint8Array)
      : Arbitrary.map(
          joined(
            [
              ..."{}[]\":,\\\n\r\t #&*!|>-?%'@0\0\u2028\ufeff".split(""),
              "---\n",
              "\\u0000",
              "\\ud800",
              "null",
              "<<: "
            ],
            4
          ),
          (text): Uint8Array => Buffer.from(text)
        )
  )
})

it.effect.prop(
  "any bytes in any file give diagnostics, never a defect or a silent loss",
  { file: among(Object.entries(healthy)), splices: Arbitrary.array(Splice, { minLength: 1, maxLength: 3 }) },
  Effect.fnUntraced(function* ({ file: [name, text], splices }) {
    const content = splices.reduce((all: Uint8Array, { at, cut, bytes }) => {
      const start = at % (all.length + 1)
      return Buffer.concat([all.subarray(0, start), bytes, all.subarray(start + cut)])
    }, Buffer.from(text))
    const { diagnostics, skills, servers } = yield* loadInMemory({ ...healthy, [name]: content })
    expect(Schema.is(Ledger.Ledger)({ diagnostics })).toBe(true)
    expect(diagnostics.every(({ file }) => file === `/p/${name}`)).toBe(true)
    expect(diagnostics.map(({ message, hint }) => message + hint).join()).not.toMatch(/[\0-\x1f]/)
    const isWhole = skills.length === 1 && servers.length === 2
    expect(diagnostics.some(({ severity }) => severity === "error")).toBe(!isWhole)
  }),
  { arbitrary: { runs: 1000 } }
)
