/** Which requirements bind a client that supports only some features. */
import * as Requirements from "../Requirements.ts"

export type Support = ReadonlyArray<Requirements.Feature>

/** `sse` is optional, so it is demanded only of a client that declares it. */
export const usual: Support = ["skills", "stdio", "streamable-http"]

const providers = {
  skills: ["skills"],
  mcp: ["stdio", "streamable-http", "sse"],
  stdio: ["stdio"],
  remote: ["streamable-http", "sse"]
} satisfies Record<string, Support>

export const has = (support: Support, need: keyof typeof providers): boolean =>
  providers[need].some((feature) => support.includes(feature))

const byId = new Map(Requirements.all.map((requirement) => [requirement.id, requirement]))

export const binds = (support: Support, id: Requirements.Id): boolean => {
  const needs = byId.get(id)?.needs
  return needs === undefined || has(support, needs)
}

export const sectionOf = (id: Requirements.Id): string => byId.get(id)?.section ?? ""
