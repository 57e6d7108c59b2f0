/** The standard set: each plugin has two servers and five 4 KB skills with one `metadata` entry. */
import { mkdirSync, writeFileSync } from "node:fs"

const schemas = "https://agent-plugins.org/schemas/1.0.0"
const paragraph = "Check the inputs, make the smallest change that works, and say what was left undone.\n"
const json = (value) => `${JSON.stringify(value, undefined, 2)}\n`

const skillText = (name, description = `Carries out the ${name} routine. Use when the user asks for it.`) =>
  `---\nname: ${name}\ndescription: ${description}\nmetadata:\n  owner: platform\n---\n\n`.padEnd(
    4096,
    paragraph
  )

/** Taken in turn, so that every boundary below the plugin's has its share. */
const faults = ["field", "yaml", "name", "server"]

const writePlugin = (root, name, fault) => {
  const description = "A generated plugin."
  mkdirSync(root, { recursive: true })
  writeFileSync(
    `${root}/plugin.json`,
    json({
      $schema: `${schemas}/plugin.schema.json`,
      name,
      version: "1.0.0",
      [fault === "field" ? "descripton" : "description"]: description
    })
  )
  writeFileSync(`${root}/server.js`, "")
  writeFileSync(
    `${root}/mcp.json`,
    json({
      $schema: `${schemas}/mcp.schema.json`,
      mcpServers: {
        local: {
          type: "stdio",
          command: "node",
          args: ["${PLUGIN_ROOT}/server.js", "--data", "${PLUGIN_DATA}"],
          env: { CACHE: "${PLUGIN_DATA}/cache" }
        },
        remote: { type: fault === "server" ? "http" : "streamable-http", url: "https://example.com/mcp" }
      }
    })
  )
  for (let index = 0; index < 5; index++) {
    const skill = `${name}-skill-${index}`
    const text =
      index === 0 && fault === "yaml"
        ? skillText(skill, "Use when: asked")
        : skillText(index === 0 && fault === "name" ? "Another" : skill)
    mkdirSync(`${root}/skills/${skill}`, { recursive: true })
    writeFileSync(`${root}/skills/${skill}/SKILL.md`, text)
  }
}

/** Writes the plugins, and returns what must load of them. */
export const generate = (directory, plugins, { faulty = false } = {}) => {
  const expected = { plugins, skills: plugins * 5, servers: plugins * 2, faulty: faulty ? plugins : 0 }
  for (let index = 0; index < plugins; index++) {
    const fault = faulty ? faults[index % faults.length] : undefined
    const name = `plugin-${String(index).padStart(5, "0")}`
    writePlugin(`${directory}/${name}`, name, fault)
    if (fault === "yaml" || fault === "name") expected.skills--
    if (fault === "server") expected.servers--
  }
  return { directory, expected }
}
