// Preloaded into a program, it reports whether that has loaded zod, which only the MCP SDK brings.
process.on("exit", () => {
  if (Object.keys(globalThis).some((name) => name.startsWith("__zod"))) console.error("the SDK is loaded")
})
