/** The links in a Markdown text, outside code and comments. Where it is unsure, it finds none. */

export interface Link {
  readonly destination: string
  readonly offset: number
}

const blank = (text: string): string => text.replace(/[^\r\n]/g, " ")

const fenceLine = /^[ \t>]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?(`{3,}|~{3,})(.*)/
const listItem = /^[ \t>]*(?:[-*+]|\d{1,9}[.)])[ \t]+/

/** Blanks fenced and indented code, keeping every offset. */
const withoutBlocks = (text: string): string => {
  let fence: string | undefined
  let margin = 0
  return text.replace(/[^\r\n]+/g, (line) => {
    const [, marks, rest = ""] = fenceLine.exec(line) ?? []
    if (fence !== undefined) {
      if (marks?.startsWith(fence) === true && rest.trim() === "") fence = undefined
      return " ".repeat(line.length)
    }
    if (marks !== undefined && !rest.includes("`")) fence = marks
    const indent = /^[ \t]*/.exec(line)?.[0].replaceAll("\t", "    ").length ?? 0
    if (fence !== undefined || indent >= margin + 4) return " ".repeat(line.length)
    if (line.trim() !== "") margin = listItem.exec(line)?.[0].length ?? Math.min(margin, indent)
    return line
  })
}

/** Blanks code spans. A run of backticks is closed by the next of its length, if there is one. */
const withoutSpans = (paragraph: string): string => {
  const runs = [...paragraph.matchAll(/`+/g)]
  const last = new Map(runs.map((run) => [run[0], run]))
  let output = ""
  let open: RegExpExecArray | undefined
  for (const run of runs) {
    if (open === undefined) {
      if (last.get(run[0]) !== run) open = run
    } else if (run[0] === open[0]) {
      const end = run.index + run[0].length
      output += paragraph.slice(output.length, open.index) + blank(paragraph.slice(open.index, end))
      open = undefined
    }
  }
  return output + paragraph.slice(output.length)
}

const prose = (text: string): string =>
  withoutBlocks(text)
    .split(/(\n[ \t\r]*\n)/)
    .map(withoutSpans)
    .join("")
    .replace(/<!--[^]*?(?:-->|$)/g, blank)

const title = String.raw`(?:[ \t]+(?:"[^"\r\n]{0,500}"|'[^'\r\n]{0,500}'))?[ \t]*`
const target = String.raw`(?:<([^<>\r\n]{1,1000})>|((?:[^\s()<]|\([^\s()]{0,200}\)){1,1000}))`
const label = String.raw`\[(?:[^[\]]|\[[^[\]]{0,1000}\]){0,1000}(?<!\\)\]`
const inline = new RegExp(String.raw`(?<!\\)${label}\([ \t]*${target}${title}\)`, "dg")
const definition = new RegExp(String.raw`^ {0,3}\[[^^[\]\r\n][^[\]\r\n]*\]:[ \t]*${target}${title}$`, "dgm")

export const links = (markdown: string): ReadonlyArray<Link> => {
  if (!/\][(:]/.test(markdown)) return []
  const text = prose(markdown)
  return [...text.matchAll(inline), ...text.matchAll(definition)]
    .map((match) => ({
      destination: match[1] ?? match[2] ?? "",
      offset: (match.indices?.[1] ?? match.indices?.[2])?.[0] ?? match.index
    }))
    .sort((a, b) => a.offset - b.offset)
}
