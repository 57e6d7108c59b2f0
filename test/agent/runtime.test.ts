import * as Fs from "node:fs"
import { expect, it, vi } from "vitest"
import { project, scratch } from "../support/files.ts"

it("the example runtime, in at most 60 lines, gives its model a skill and a resource", async () => {
  const read = (path: string) => Fs.readFileSync(`${project}/docs/examples/${path}`, "utf8")
  expect(read("runtime.ts").trimEnd().split("\n").length).toBeLessThanOrEqual(60)

  for (const name of ["HOME", "XDG_CONFIG_HOME"]) vi.stubEnv(name, scratch())
  const log = vi.spyOn(console, "log").mockReturnValue()
  await import("../../docs/examples/runtime.ts")
  expect(log.mock.calls).toEqual([
    ["[activate_skill]", expect.stringContaining('<skill_content name="release-notes">')],
    ["[read_skill_resource]", read("plugins/notes/skills/release-notes/references/template.md")],
    ["Here are the notes."]
  ])
})
