/** The whole `validate` process, in an empty environment. */
import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { interleave, row } from "./measure.mjs"

const bin = `${import.meta.dirname}/../../dist/bin/agent-plugins.js`

const node = (args, output) => ({
  run: () => spawnSync(process.execPath, args, { env: {}, encoding: "utf8" }),
  check: ({ status, stdout }) => {
    assert.equal(status, 0)
    assert.match(stdout, output)
  }
})

export const startup = async ({ directory }) => {
  const { bare, validate } = await interleave(
    {
      bare: node(["-e", "0"], /^$/),
      validate: node(
        [bin, "validate", `${directory}/plugin-00000`],
        /1 plugin loaded \(5 skills, 2 servers\)/
      )
    },
    { rounds: 61, warmups: 3 }
  )
  return [row("validate on one plugin, against node -e 0", validate, bare, 4)]
}
