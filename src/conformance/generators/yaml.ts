/** Frontmatter in many styles, each of which reads back as the same values in YAML 1.1 and 1.2. */
import * as Arbitrary from "effect/Arbitrary"
import { type Gen, pick } from "./choose.ts"

/** A string is text, and is quoted as needed. `raw` is YAML, written after the colon as it stands. */
export type Fields = Readonly<Record<string, string | { readonly raw: string } | undefined>>

const isPlain = (text: string) =>
  /^\p{L}[\p{L}\p{N} .()-]*(?<! )$/u.test(text) &&
  !/^(?:y|n|yes|no|on|off|true|false|null|e[-\d]+)$/i.test(text)

const double = (text: string) => JSON.stringify(text)

const hex = (character: string, width: number) =>
  (character.codePointAt(0) ?? 0).toString(16).padStart(width, "0")

const block = (indicator: string, gap: string) => (text: string) =>
  text === "" || text !== text.trim()
    ? double(text)
    : `${indicator}\n  ${text.replace(/(?<=\S) (?=\S)/, gap)}`

const scalar = pick<(text: string) => string>(
  (text) => (isPlain(text) ? text : double(text)),
  double,
  (text) => `'${text.replaceAll("'", "''")}'`,
  (text) =>
    double(text).replace(/[^ -~]/gu, (it) => (it.length === 1 ? `\\u${hex(it, 4)}` : `\\U${hex(it, 8)}`)),
  (text) => `\n  ${isPlain(text) ? text.replace(/(?<=\S) (?=\S)/, "\n  ") : double(text)}`,
  (text) => `${double(text)} # note`,
  block(">-", "\n  "),
  block("|-", " ")
)

export const skillFile: Gen<(fields: Fields) => string> = Arbitrary.map(
  Arbitrary.all({
    write: scalar,
    lineEnd: pick("\n", "\r\n"),
    isReversed: pick(false, true),
    between: pick("", "\n", "# note\n"),
    body: pick("", "# Steps\n\nDo it.\n", "One\n\n---\nname: Other\n---\n[", "日本語 🧩")
  }),
  ({ write, lineEnd, isReversed, between, body }) =>
    (fields) => {
      const lines = Object.entries(fields).flatMap(([key, value]) => {
        if (value === undefined) return []
        return [`${key}: ${typeof value === "string" ? write(value) : value.raw}\n`.replace(": \n", ":\n")]
      })
      return `---\n${(isReversed ? lines.toReversed() : lines).join(between)}---\n${body}`.replaceAll(
        "\n",
        lineEnd
      )
    }
)
