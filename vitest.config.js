import { defineConfig } from "vitest/config"

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    setupFiles: ["test/support/setup.ts"],
    // Only a guard against hangs: no test asserts a speed.
    testTimeout: 120_000,
    hookTimeout: 120_000
  }
})
