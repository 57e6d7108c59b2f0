import * as Effect from "effect/Effect"

/** A handler that is imported only when its command runs, so that no command slows another's start. */
export const lazy =
  <Input, E, R>(load: () => Promise<{ readonly run: (input: Input) => Effect.Effect<void, E, R> }>) =>
  (input: Input): Effect.Effect<void, E, R> =>
    Effect.flatMap(Effect.promise(load), ({ run }) => run(input))
