/** Precedence: which of several things with one name is used. */
import * as Text from "./Text.ts"

interface Named {
  readonly name: string
}

export interface Ranked<A> {
  readonly winners: ReadonlyArray<A>
  readonly losses: ReadonlyArray<{ readonly loser: A; readonly winner: A }>
}

/** The first to claim a name keeps it. Winners stay in the order given. */
export const claim = <A extends Named>(candidates: ReadonlyArray<A>): Ranked<A> => {
  const holders = new Map<string, A>()
  const losses: Array<Ranked<A>["losses"][number]> = []
  for (const candidate of candidates) {
    const winner = holders.get(candidate.name)
    if (winner === undefined) holders.set(candidate.name, candidate)
    else losses.push({ loser: candidate, winner })
  }
  return { winners: [...holders.values()], losses }
}

/** Highest first. A server's `workspace` is what a skill's `project` is. */
const ranks = { workspace: 1, project: 1, user: 2, "project-plugin": 3, "user-plugin": 4, bundled: 5 }

interface Sourced extends Named {
  readonly source: keyof typeof ranks
}

/** Highest first, and within a rank in the order given. */
export const byRank = <A extends Sourced>(candidates: ReadonlyArray<A>): ReadonlyArray<A> =>
  candidates.toSorted((a, b) => ranks[a.source] - ranks[b.source])

/** One roster, sorted by name, on which the highest rank has each name. */
export const roster = <A extends Sourced>(candidates: ReadonlyArray<A>): Ranked<A> => {
  const { winners, losses } = claim(byRank(candidates))
  return { winners: winners.toSorted(Text.byName), losses }
}
