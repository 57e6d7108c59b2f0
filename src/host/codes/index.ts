import type { Topics } from "../../core/Problem.ts"

export const topics: Topics = {}
