// A log of a million receipts against a new one. `GROWTH_RECEIPTS` sets another size.
import { execFileSync } from 'node:child_process';
import { CLI, Project } from '../support/project.js';
import { rateOf, sideBySide } from './measure.js';
import { benchGate } from './workload.js';

const RECEIPTS = Number(process.env.GROWTH_RECEIPTS ?? 1_000_000);
const REPORT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

/** The newest 16 MiB, which opening verifies in full, has a seal for every two calls. */
async function grow(project) {
  const gate = await benchGate(project);
  let calls = 0;
  const until = (total, inFlight) =>
    Promise.all(
      Array.from({ length: inFlight }, async () => {
        while (calls < total) await gate.call(calls++);
      }),
    );
  await until(RECEIPTS / 2 - 16_000, 256);
  await until(RECEIPTS / 2, 2);
  await gate.close();
}

function peakOfVerify({ dir }) {
  const script = `exec "$0" --import '${REPORT_PEAK}' "$1" verify 2>&1 >/dev/null`;
  const peaks = execFileSync('sh', ['-c', script, process.execPath, CLI], { cwd: dir, encoding: 'utf8' });
  return Math.max(...peaks.trim().split('\n').map(Number)) / 1024;
}

export async function run() {
  const project = Project.create();
  await grow(project);
  const megabytes = peakOfVerify(project);
  const started = performance.now();
  const grown = await benchGate(project);
  const seconds = (performance.now() - started) / 1000;
  const young = await benchGate(Project.create());
  const rates = await sideBySide(
    9,
    () => rateOf(grown.call, 500),
    () => rateOf(young.call, 500),
  );
  await Promise.all([grown.close(), young.close()]);
  const [ours, yardstick] = rates.map((rate) => 1e6 / rate);
  const at = `At ${RECEIPTS.toLocaleString('en')} receipts:`;
  const within = (work, figure, limit, unit, target = 1) => ({
    work: `${at} ${work}`,
    ours: figure,
    yardstick: limit,
    unit,
    ratio: figure / limit,
    target,
    atMost: true,
  });
  return [
    within('one call, against a new log', ours, yardstick, 'µs', 1.1),
    within('opening a gate', seconds, 3, 's'),
    within('peak memory of verify', megabytes, 300, 'MB'),
  ];
}
