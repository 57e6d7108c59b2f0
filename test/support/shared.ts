import * as Fs from "node:fs"
import * as Path from "node:path"
import { describe, it } from "vitest"
import { project } from "./files.ts"

/** The specifications and the corpus are other people's work, and live beside the project. */
export const shared = Path.resolve(project, "../shared")

export const describeShared = (name: string, tests: () => void) =>
  describe(name, () => {
    if (Fs.existsSync(shared)) return tests()
    it("needs ../shared", ({ skip }) => {
      console.warn(`Skipping "${name}": ../shared is absent.`)
      skip("../shared is absent")
    })
  })
