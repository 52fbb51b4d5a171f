// Replay as the command does it: read the files, verify the log, and decide every case again.
import { withHistory } from '../../dist/hosts/node/replaying/history.js';
import { replayHistory } from '../../dist/hosts/node/replaying/replay-history.js';
import { Project } from '../support/project.js';
import { sideBySide } from './measure.js';
import { benchGate } from './workload.js';

const IN_FLIGHT = 256;
const CASES = 1600 * IN_FLIGHT;
/** The goal is a rate, so the yardstick is that rate. */
const GOAL = 100_000;

export async function run() {
  const project = Project.create();
  const gate = await benchGate(project);
  for (let n = 0; n < CASES; n += IN_FLIGHT)
    await Promise.all(Array.from({ length: IN_FLIGHT }, (_, index) => gate.call(n + index)));
  await gate.close();

  const [ours] = await sideBySide(3, async () => {
    const started = performance.now();
    const { ok, same } = await withHistory(project.dir, undefined, (history) =>
      replayHistory(history, { dir: project.dir }),
    );
    if (!ok || same !== CASES) throw new Error(`only ${same} of ${CASES} cases replayed`);
    return (CASES / (performance.now() - started)) * 1000;
  });
  return [
    { work: 'replay, against a fixed goal', ours, yardstick: GOAL, unit: 'cases/s', ratio: ours / GOAL, target: 1 },
  ];
}
