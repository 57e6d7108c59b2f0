import { readdirSync, readFileSync } from "node:fs"
import { defineConfig } from "rolldown"

const { version } = JSON.parse(readFileSync("package.json", "utf8"))

/** The bundle redistributes other packages, so their licences travel with it. */
const licences = {
  name: "licences",
  generateBundle(_options, bundle) {
    const modules = Object.values(bundle).flatMap((chunk) => chunk.moduleIds ?? [])
    const roots = modules.flatMap((id) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? [])
    const notices = [...new Set(roots)].toSorted().map((root) => {
      const { name, license } = JSON.parse(readFileSync(`${root}/package.json`, "utf8"))
      const files = readdirSync(root).filter((file) => /^(licen[cs]e|notice)/i.test(file))
      return [`${name} (${license})`, ...files.map((file) => readFileSync(`${root}/${file}`, "utf8"))].join(
        "\n\n"
      )
    })
    this.emitFile({ type: "asset", fileName: "LICENSES.txt", source: notices.join("\n\n") })
  }
}

export default defineConfig({
  input: { "agent-plugins": "src/cli/main.ts" },
  platform: "node",
  // The `main` of jsonc-parser is UMD, whose `require` calls a bundler can't follow.
  resolve: { mainFields: ["module", "main"] },
  transform: { define: { PACKAGE_VERSION: JSON.stringify(version) } },
  plugins: [licences],
  output: { dir: "dist/bin", format: "esm", minify: true }
})
