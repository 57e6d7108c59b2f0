/** A report as JUnit XML: a test for each case and launch check, and one for each shrunk failure. */
import type { Failure, Report } from "../../conformance/Runner.ts"
import * as Output from "../Output.ts"

/** `safe` spells out the control characters, which XML can't hold in any form. */
const escape = (text: string) =>
  Output.safe(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`)

const testcase = (id: string, body = "") =>
  `    <testcase classname="${escape(id.replace(/\/.*/, ""))}" name="${escape(id)}">${body}</testcase>`

const failure = ({ title, requirement, section, message, directory, expected, actual }: Failure) => {
  const lines = [
    `${title} (§${section})`,
    `plugin: ${directory}`,
    `expected: ${JSON.stringify(expected)}`,
    `actual: ${JSON.stringify(actual)}`
  ]
  return `<failure type="${requirement}" message="${escape(message)}">${lines.map(escape).join("\n")}</failure>`
}

export const render = ({ checks, failures, known, generated, seed }: Report): string => {
  const bodies = new Map<string, string>([
    ...checks.map((id) => [id, ""] as const),
    ...(generated.tried > 0 && generated.failed === 0 ? [["generated", ""] as const] : []),
    ...failures.map((one) => [one.id, failure(one)] as const),
    ...known.map(
      ({ id, message }) => [id, `<skipped message="in the baseline: ${escape(message)}"/>`] as const
    )
  ])
  const counts = `tests="${bodies.size}" failures="${failures.length}" errors="0"`
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${counts}>`,
    `  <testsuite name="Agent Plugins 1.0.0" ${counts} skipped="${known.length}">`,
    `    <properties><property name="seed" value="${seed}"/><property name="generated" value="${generated.tried}"/></properties>`,
    ...[...bodies].map(([id, body]) => testcase(id, body)),
    "  </testsuite>",
    "</testsuites>"
  ].join("\n")
}
