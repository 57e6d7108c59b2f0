/** Recognises what looks like a credential, by its name or by its shape. It is a heuristic, not a guarantee. */
import * as Predicate from "effect/Predicate"

const secretName =
  /(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie|(?:api|access|secret|private|auth|license|subscription)_?key|(?:^|_)(?:auth|pass|pat))$/

/** A value that only says where the real one comes from, or a switch. */
const standIn =
  /^(?:(?:bearer|basic|token)\s+)?(?:\$\{[^}]*\}.*|\$\w+|%\w+%|<[^>]*>|\{\{.*\}\}|your[-_ ].*|\*+|true|false|null|none|\d{0,3}|(?:\.{1,2}|~)\/.*)$/i

/** Whether `value` is a credential, going by the name of the variable, header, flag or key that holds it. */
export const isNamed = (name: string, value: string): boolean => {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[-.]/g, "_").toLowerCase()
  const isRandomKey = /(?:^|_)(?:key|sig)$/.test(words) && /^[\w+/=%-]{16,}$/.test(value) && /\d/.test(value)
  return (secretName.test(words) || isRandomKey) && !standIn.test(value)
}

/** The first group of each is the secret. */
const shapes = [
  /\b((?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|xox[abeprs]-|[sr]k_(?:live|test)_|sk-|AIza)(?=[\w-]{0,64}[A-Z\d])[\w-]{16,})/dg,
  /\b((?:AKIA|ASIA)[A-Z\d]{16})\b/dg,
  /(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)/dg,
  /\b[Bb]earer +((?=[\w.~+/=-]{0,64}[\d_-])[\w.~+/=-]{8,})/dg,
  /:\/\/[^\s/:@"]*:((?!\$\{)[^\s/@"]+)@/dg,
  /:\/\/([^\s/:@"$]{16,})@/dg,
  /-----BEGIN [A-Z ]{0,24}PRIVATE KEY-----([^"-]+)/dg
]

const quotedValue = /"([^"\\\r\n]*(?:\\.[^"\\\r\n]*)*)|'([^'\r\n]*)/dy
const bareValue = /((?:(?:Bearer|Basic) +)?[^\s"'&,;\\{[]+(?:\{[^\s"}]*\})?)/dy

/** `"name": "value"`, `name=value`, `Name: value`, `--name value` and `"--name", "value"`. */
const assignment = /(?<![\w.-])(?:([\w.-]{1,80})["']?[ \t]{0,8}[:=]|(--[\w-]{1,80})(?:",|(?= )))\s{0,200}/g

export type Span = readonly [start: number, end: number]

const namedSpans = (text: string): Array<Span> => {
  const spans: Array<Span> = []
  let covered = 0
  for (const match of text.matchAll(assignment)) {
    const name = match[1] ?? match[2] ?? ""
    const start = match.index + match[0].length
    if (start < covered || !isNamed(name, "0123456789abcdef")) continue
    const pattern = /["']/.test(text.charAt(start)) ? quotedValue : bareValue
    pattern.lastIndex = start
    const indices = pattern.exec(text)?.indices
    const span = indices?.[1] ?? indices?.[2]
    if (span === undefined) continue
    covered = span[1]
    const value = text.slice(...span)
    // In prose ("the token: keep it safe") a plain word follows the colon.
    const isProse =
      pattern === bareValue && !match[0].includes("=") && /^(?:--.*|[A-Za-z]{1,15}\W?)$/.test(value)
    if (!isProse && isNamed(name, value)) spans.push(span)
  }
  return spans
}

/** Where a text holds credentials, in order. Spans may overlap. */
export const find = (text: string): ReadonlyArray<Span> =>
  [
    ...namedSpans(text),
    ...shapes.flatMap((shape) =>
      [...text.matchAll(shape)].map((match): Span => match.indices?.[1] ?? [match.index, match.index])
    )
  ].sort((a, b) => a[0] - b[0])

const replace = (text: string, cover: (secret: string) => string): string => {
  let done = 0
  let output = ""
  for (const [start, end] of find(text)) {
    if (end <= done) continue
    output += text.slice(done, start) + cover(text.slice(Math.max(start, done), end))
    done = end
  }
  return output + text.slice(done)
}

const masked = "***"

export const mask = (text: string): string => replace(text, () => masked)

/** Keeps every line and column where it was, for code frames and diffs. */
export const maskInPlace = (text: string): string =>
  replace(text, (secret) => secret.replace(/[^\r\n]/g, "*"))

/** Masks every string of a JSON value. A string's name is its key, or the flag before it in a list. */
export const maskJson = (value: unknown, name = ""): unknown => {
  if (typeof value === "string") return isNamed(name, value) ? masked : mask(value)
  if (Array.isArray(value)) {
    return value.map((item: unknown, index) => {
      const flag: unknown = value[index - 1]
      const isValue =
        typeof flag === "string" &&
        /^--[\w-]+$/.test(flag) &&
        typeof item === "string" &&
        !item.startsWith("--")
      return maskJson(item, isValue ? flag : "")
    })
  }
  return Predicate.isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, member]) => [key, maskJson(member, key)]))
    : value
}
