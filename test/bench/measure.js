export const median = (values) => values.toSorted((left, right) => left - right)[values.length >> 1];

/** Runs the sides in turn, round after round, so that a noisy moment hits them alike. Gives each side's median. */
export async function sideBySide(rounds, ...sides) {
  const figures = sides.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, side] of sides.entries()) figures[index].push(await side());
  }
  return figures.map(median);
}

/** Completions a second, with `inFlight` loops that each await `work` and then call it again. */
export async function rateOf(work, milliseconds, inFlight = 1) {
  const started = performance.now();
  let count = 0;
  const loop = async () => {
    while (performance.now() - started < milliseconds) await work(count++);
  };
  await Promise.all(Array.from({ length: inFlight }, loop));
  return (count / (performance.now() - started)) * 1000;
}

/** Microseconds for one run of synchronous work. */
export function microsecondsOf(work, milliseconds) {
  const started = performance.now();
  let count = 0;
  for (let batch = 1; performance.now() - started < milliseconds; batch = Math.min(2 * batch, 256)) {
    for (let i = 0; i < batch; i++) work(count++);
  }
  return ((performance.now() - started) * 1000) / count;
}
