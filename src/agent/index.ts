export * as Catalog from "./Catalog.ts"
export * as Skills from "./Skills.ts"
export * as SkillTools from "./SkillTools.ts"
