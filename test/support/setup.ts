import * as Arbitrary from "effect/Arbitrary"

// Every property is seeded. Set SEED to explore other inputs.
const seed = process.env["SEED"] ?? 1
Arbitrary.configureGlobal({ check: { seed }, sample: { seed } })
