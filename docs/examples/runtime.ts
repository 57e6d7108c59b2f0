// A small agent runtime: the catalog goes into the prompt, and the model loads a skill when it needs one.
import { NodeServices } from "@effect/platform-node"
import { Console, Effect, Layer, Option, Stream } from "effect"
import { Host, Profile } from "effect-agent-plugins"
import { Catalog, SkillTools } from "effect-agent-plugins/agent"
import { Chat, LanguageModel, type Response } from "effect/ai"

const agent = Effect.fn(function* (task: string) {
  const { skills } = yield* (yield* Host.Host).current
  const catalog = Option.map(Catalog.make(skills, { budget: 8000 }), ({ text }) => text)
  const system = ["You are a careful assistant.", ...Option.toArray(catalog)].join("\n\n")
  const chat = yield* Chat.fromPrompt([{ role: "system", content: system }])
  const toolkit = SkillTools.make()

  let response = yield* chat.generateText({ prompt: task, toolkit })
  for (let turn = 0; turn < 10 && response.toolCalls.length > 0; turn++) {
    for (const { name, result } of response.toolResults) yield* Console.log(`[${name}]`, result)
    response = yield* chat.generateText({ prompt: [], toolkit })
  }
  return response.text
})

// Stands in for a provider's layer, so that the example needs no key.
const script: Array<Response.PartEncoded> = [
  { type: "tool-call", id: "1", name: "activate_skill", params: { name: "release-notes" } },
  {
    type: "tool-call",
    id: "2",
    name: "read_skill_resource",
    params: { name: "release-notes", path: "references/template.md" }
  },
  { type: "text", text: "Here are the notes." }
]
const model = Layer.effect(
  LanguageModel.LanguageModel,
  LanguageModel.make({
    generateText: () => Effect.sync(() => script.splice(0, 1)),
    streamText: () => Stream.empty
  })
)

// Without `plugins`, the host finds those of the user and of the current directory.
const host = Host.layer({
  profile: Profile.make({ name: "my-agent" }),
  plugins: ["docs/examples/plugins/notes"]
})

await agent("Write the release notes for 2.0.").pipe(
  Effect.flatMap(Console.log),
  Effect.provide([model, Layer.provideMerge(SkillTools.layer, host)]),
  Effect.provide(NodeServices.layer),
  Effect.runPromise
)
