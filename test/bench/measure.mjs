export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

/**
 * Times the contenders in turn, round after round, so that a slow spell of the machine hits them all.
 * Each is `{ run, check }`; `check` sees every result, off the clock. Returns the medians in ms.
 */
export const interleave = async (contenders, { rounds, warmups }) => {
  const times = new Map(Object.keys(contenders).map((name) => [name, []]))
  for (let round = -warmups; round < rounds; round++) {
    for (const [name, { run, check }] of Object.entries(contenders)) {
      const start = performance.now()
      const result = await run()
      if (round >= 0) times.get(name).push(performance.now() - start)
      check(result)
    }
  }
  return Object.fromEntries([...times].map(([name, values]) => [name, median(values)]))
}

export const row = (work, ours, baseline, target) => ({
  work,
  ours,
  baseline,
  ratio: ours / baseline,
  target
})
