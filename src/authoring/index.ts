export * as Advice from "./Advice.ts"
export * as Failure from "./Failure.ts"
export * as Fix from "./Fix.ts"
