import type { Skill } from "../core/Skill.ts"

/** Whether a model may see and activate a skill. A user can activate any. */
export const isOffered = ({ extra }: Skill): boolean => {
  const mark = extra?.["disable-model-invocation"]
  // YAML 1.2 reads `yes` and a quoted "true" as text, but their author meant the same.
  return mark !== true && !(typeof mark === "string" && /^(?:true|yes|on)$/i.test(mark))
}
