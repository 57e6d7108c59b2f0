/** Compares an answer with what a case expects, and names the requirement behind each difference. */
import type { Answer } from "../Adapter.ts"
import type { Case } from "../Case.ts"
import { Feature, type Id } from "../Requirements.ts"
import * as Support from "./Support.ts"

export interface Finding {
  readonly requirement: Id
  readonly message: string
}

export interface Verdict {
  /** Broken MUSTs, the most telling first. */
  readonly faults: ReadonlyArray<Finding>
  readonly warnings: ReadonlyArray<Finding>
}

const isSkill = (what: string) => what.startsWith("skills")

const nameOf = (feature: Feature) => (name: string) =>
  feature === "skills" ? `skills/${name}` : `mcp.json#${name}`

/** The contract lets a skipped path be written as in `./skills\a/`. A server's name is no path. */
const plainly = (what: string) =>
  what.replace(/^[^#]*/, (path) => path.replaceAll("\\", "/").replace(/^\.\/|\/$/g, ""))

/** For something skipped: the rule that the rest must survive it, and the rule to report it. */
const boundaryOf = (what: string): { readonly isolated: Id; readonly reported: Id } => {
  if (what === "skills") return { isolated: "failure-isolated", reported: "failure-reported" }
  if (what === "mcp.json") return { isolated: "mcp-isolated", reported: "mcp-reported" }
  return isSkill(what)
    ? { isolated: "skill-isolated", reported: "skill-reported" }
    : { isolated: "server-isolated", reported: "server-reported" }
}

const reportRule = (field: string): Id =>
  field === "extensions" ? "extensions-not-object" : "unknown-field-reported"

const toleranceRule = (field: string): Id =>
  field === "extensions" ? "extensions-not-object" : "unknown-field-ignored"

/** A case as it applies to one client. */
const termsOf = ({ expect }: Case, support: Support.Support) => {
  const valid = (features: Support.Support) =>
    features.flatMap((feature) => (expect.loads?.[feature] ?? []).map(nameOf(feature)))
  const isJudged = (what: string) => Support.has(support, isSkill(what) ? "skills" : "mcp")
  return {
    isJudged,
    required: valid(support),
    unsupported: valid(Feature.literals.filter((feature) => !support.includes(feature))).filter(isJudged),
    optional: expect.optional ?? [],
    skipped: (expect.skipped ?? []).filter(isJudged),
    reported: expect.reported ?? []
  }
}

/** The expectation in the shape of an answer, to be read beside one. */
export const expected = (one: Case, support: Support.Support): object => {
  const { required, unsupported, optional, skipped, reported } = termsOf(one, support)
  const names = (prefix: string) =>
    required.flatMap((what) => (what.startsWith(prefix) ? [what.slice(prefix.length)] : []))
  return {
    rejected: one.expect.rejected,
    loaded: { skills: names("skills/"), mcpServers: names("mcp.json#") },
    optional: [...optional, ...unsupported],
    skipped: skipped.map((what) => ({ what })),
    reported: reported.map((field) => ({ field }))
  }
}

/** The requirements that this client could be seen to break here. An open question tests none of its own. */
export const exercised = (one: Case, support: Support.Support): ReadonlyArray<Id> => {
  const { required, unsupported, optional, skipped, reported } = termsOf(one, support)
  const hasWitness = required.length > 0
  const isOpen = one.expect.rejected === "either" || optional.length > 0
  const ids: ReadonlyArray<ReadonlyArray<Id>> = [
    isOpen ? [] : [one.requirement],
    one.also ?? [],
    one.expect.rejected === true ? ["rejected-inert"] : [],
    skipped.length > 0 ? ["failure-isolated"] : [],
    skipped
      .map(boundaryOf)
      .flatMap(({ isolated, reported }) => (hasWitness ? [isolated, reported] : [reported])),
    unsupported.length > 0 ? ["transport-skipped", "transport-reported"] : [],
    reported.flatMap((field) => [reportRule(field), toleranceRule(field)])
  ]
  return [...new Set(ids.flat())].filter((id) => Support.binds(support, id))
}

export const judge = (one: Case, support: Support.Support, answer: Answer): Verdict => {
  const { isJudged, required, unsupported, optional, skipped, reported } = termsOf(one, support)
  const loaded = [
    ...(answer.loaded?.skills ?? []).map(nameOf("skills")),
    ...(answer.loaded?.mcpServers ?? []).map(nameOf("stdio"))
  ]
  const finding = (requirement: Id, message: string): Finding => ({
    requirement: Support.binds(support, requirement) ? requirement : "unsupported-ignored",
    message
  })
  const only = (requirement: Id, message: string): Verdict => ({
    faults: [finding(requirement, message)],
    warnings: []
  })

  const declined = unsupported.filter((what) => !loaded.includes(what))
  if (answer.rejected !== null) {
    if (one.expect.rejected === false) {
      const rule =
        skipped.length > 0 ? "failure-isolated" : (reported.map(toleranceRule)[0] ?? one.requirement)
      return only(rule, "the plugin was rejected, and must load")
    }
    if (loaded.length === 0) return { faults: [], warnings: [] }
    return only("rejected-inert", `the plugin was rejected, yet ${loaded.join(", ")} loaded`)
  }
  if (one.expect.rejected === true) return only(one.requirement, "the plugin loaded, and must be rejected")

  const ruleFor = (what: string) => one.expect.blame?.[what] ?? one.requirement
  // A valid component that is lost beside a fault was most likely taken down with it.
  const ruleForLost = (what: string): Id => {
    const fault = skipped.find((other) => isSkill(other) === isSkill(what)) ?? skipped[0]
    if (fault !== undefined) return boundaryOf(fault).isolated
    return declined.length > 0 && !isSkill(what) ? "transport-skipped" : ruleFor(what)
  }
  const allowed = [...required, ...unsupported, ...optional]
  const saidSkipped = (answer.skipped ?? []).map(({ what }) => plainly(what ?? ""))
  const saidReported = (answer.reported ?? []).map(({ field }) => field ?? "")
  const isSound = (what: string) =>
    required.includes(what) ||
    (["skills", "mcp.json"].includes(what) && isJudged(what) && ![...skipped, ...optional].includes(what))

  return {
    faults: [
      ...loaded
        .filter((what) => isJudged(what) && !allowed.includes(what))
        .map((what) => finding(ruleFor(what), `${what} loaded, and must not`)),
      ...required
        .filter((what) => !loaded.includes(what))
        .map((what) => finding(ruleForLost(what), `${what} did not load, and must`)),
      ...reported
        .filter((field) => !saidReported.includes(field))
        .map((field) => finding(reportRule(field), `the field "${field}" was not reported, and must be`))
    ],
    warnings: [
      ...skipped
        .filter((what) => !saidSkipped.includes(what))
        .map((what) => finding(boundaryOf(what).reported, `${what} was not reported as skipped`)),
      ...declined
        .filter((what) => !saidSkipped.includes(what))
        .map((what) => finding("transport-reported", `${what} was not reported as skipped`)),
      ...saidSkipped
        .filter(isSound)
        .map((what) => finding("failure-reported", `${what} was reported as skipped, and has no fault`))
    ]
  }
}
