import * as LanguageModel from "effect/ai/LanguageModel"
import * as Tool from "effect/ai/Tool"
import * as Toolkit from "effect/ai/Toolkit"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { expect, it } from "vitest"
import { Tools } from "../../src/agent/index.ts"
import { skill } from "../support/files.ts"
import { everything, node, plugin, quirky, until, withServers } from "../support/servers.ts"

type Calls = ReadonlyArray<readonly [name: string, params: Schema.Json]>

/** A model that makes these calls. */
const model = (...calls: Calls) =>
  Effect.provideServiceEffect(
    LanguageModel.LanguageModel,
    LanguageModel.make({
      generateText: () =>
        Effect.succeed(
          calls.map(([name, params], index) => ({ type: "tool-call", id: String(index), name, params }))
        ),
      streamText: () => Stream.empty
    })
  )

const turn = (...calls: Calls) =>
  Effect.flatMap(Tools.current(), (toolkit) => LanguageModel.generateText({ prompt: "Go.", toolkit })).pipe(
    model(...calls),
    Effect.map(({ toolResults }) => toolResults.toSorted((a, b) => Number(a.id) - Number(b.id)))
  )

const withSkill = { "skills/deploy/SKILL.md": skill("deploy") }

it("offers the servers' tools beside the skill tools, with their schemas and hints", () =>
  withServers(plugin({ all: node(everything), dead: node("-e", "") }, withSkill), function* () {
    const { tools } = yield* Tools.current()
    expect(Object.keys(tools).slice(0, 3)).toEqual([
      "activate_skill",
      "read_skill_resource",
      "acme-all__echo"
    ])
    expect(tools["activate_skill"]?.description).toContain("Handles deploy.")
    const echo = tools["acme-all__echo"]
    expect(echo && Tool.getJsonSchema(echo)).toMatchObject({ required: ["message"] })
    expect(echo && Context.get(echo.annotations, Tool.Readonly)).toBe(true)
    const plain = yield* Tools.current({ catalog: false })
    expect(plain.tools["activate_skill"]?.description).not.toContain("Handles deploy.")
  }))

it("gives a model images, structured content and skills", () =>
  withServers(plugin({ s: quirky() }, withSkill), function* () {
    const value = {
      content: [{ type: "image", mimeType: "image/png", data: "AAEC" }],
      structuredContent: { n: 1 }
    }
    expect(yield* turn(["acme-s__result", { value }], ["activate_skill", { name: "deploy" }])).toMatchObject([
      {
        isFailure: false,
        result: value,
        modelOutput: [
          { type: "file", mediaType: "image/png", data: "AAEC" },
          { type: "text", text: '{"n":1}' }
        ]
      },
      { isFailure: false, result: expect.stringContaining("Steps.") }
    ])
  }))

it("encodes the deepest result that a connection lets through", () =>
  withServers(plugin({ s: quirky() }), function* () {
    expect(yield* turn(["acme-s__nest", { levels: 499 }])).toMatchObject([{ isFailure: false }])
  }))

it("makes every failure a result, and the generation goes on", () =>
  withServers(
    plugin({ a: quirky(), b: quirky() }),
    function* () {
      const value = {
        content: [{ type: "text", text: "own error" }],
        structuredContent: { code: 1 },
        isError: true
      }
      const results = yield* turn(
        ["acme-a__result", { value }],
        ["acme-a__reject", {}],
        ["acme-a__launch", {}],
        ["acme-a__echo", [1]],
        ["acme-b__crash", {}]
      )
      const failure = (text: string) => ({
        isFailure: true,
        encodedResult: { content: [{ text: expect.stringContaining(text) }], isError: true }
      })
      expect(results).toMatchObject([
        { isFailure: true, encodedResult: value },
        ...["no, thanks", "refused: not today", "a JSON object", "out of cheese"].map(failure)
      ])
    },
    { permit: ({ name }) => (name === "launch" ? Effect.fail("not today") : Effect.void) }
  ))

it("has a new tool at a later turn, under a cleaned id, and no skill tools without skills", () =>
  withServers(plugin({ s: quirky() }), function* () {
    yield* turn(["acme-s__grow", { name: "new.tool" }])
    const ids = Effect.map(Tools.current(), ({ tools }) =>
      Object.keys(tools).filter((id) => !id.includes("__"))
    )
    yield* until(Effect.map(ids, (all) => all.length > 0))
    const [id = "", ...more] = yield* ids
    expect([id, more]).toEqual([expect.stringMatching(/^acme-s_new_tool_[0-9a-f]{12}$/), []])
    expect(yield* turn([id, {}])).toMatchObject([{ modelOutput: [{ text: "I am new.tool" }] }])
  }))

it("merges with a runtime's own tools", () =>
  withServers(plugin({ s: quirky() }), function* () {
    const own = Toolkit.make(Tool.make("clock", { success: Schema.String }))
    const { toolkit, handlers } = yield* Tools.parts()
    const merged = yield* Toolkit.merge(own, toolkit).pipe(
      Effect.provideContext(handlers),
      Effect.provide(own.toLayer({ clock: () => Effect.succeed("noon") }))
    )
    const { toolResults } = yield* LanguageModel.generateText({ prompt: "Go.", toolkit: merged }).pipe(
      model(["clock", {}], ["acme-s__echo", { value: "hi" }])
    )
    expect(toolResults.map(({ result }) => result)).toEqual(
      expect.arrayContaining(["noon", { content: [{ type: "text", text: "hi" }] }])
    )
  }))
