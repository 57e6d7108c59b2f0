import type { Topics } from "../../core/Problem.ts"
import * as Roster from "./Roster.ts"
import * as Settings from "./Settings.ts"
import * as Workspace from "./Workspace.ts"

export const topics: Topics = { Settings, "The workspace": Workspace, Precedence: Roster }
