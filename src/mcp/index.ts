export * as Servers from "./Servers.ts"
