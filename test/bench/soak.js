// Full load with releases, segment rolls and pruning, for as many minutes as the argument says (default 10).
// It fails if memory or the number of open files in the last third is above that in the first.
import { execFile } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { promisify } from 'node:util';
import { CLI, POLICY, Project } from '../support/project.js';
import { median, rateOf } from './measure.js';
import { argsOf } from './workload.js';

const ROUND_MS = 10_000;
const ALLOWED_GROWTH = 1.15;

const project = Project.create();
const gate = await project.open({ handlers: { pay: async ({ amount }) => ({ refunded: amount }) } });
const forewrit = (...args) => promisify(execFile)(process.execPath, [CLI, ...args], { cwd: project.dir });

async function call(n) {
  const { status, reason } = await gate.call('pay', argsOf(n), { agent: 'bot' });
  if (status !== 'completed') throw new Error(`a call was ${status}: ${reason}`);
}

/** The archive is thrown away, so that the run needs little disk. */
async function operate(round) {
  project.write('forewrit.yaml', POLICY.replace('5000', `${5000 + round}`));
  await forewrit('publish');
  await forewrit('prune', '--keep', '2');
  rmSync(project.path('.forewrit/archive'), { recursive: true, force: true });
}

const samples = [];
for (let round = 0; round * ROUND_MS < Number(process.argv[2] ?? 10) * 60_000; round++) {
  const [rate] = await Promise.all([rateOf(call, ROUND_MS, 256), operate(round)]);
  samples.push({ megabytes: process.memoryUsage.rss() / 2 ** 20, files: readdirSync('/dev/fd').length });
  console.log(
    `${(round + 1) * 10} s: ${Math.round(rate)} calls/s, ${samples.at(-1).megabytes.toFixed(0)} MB, ${samples.at(-1).files} files`,
  );
}
await gate.close();
console.log((await forewrit('verify')).stdout);

const third = Math.ceil(samples.length / 3);
for (const measure of ['megabytes', 'files']) {
  const [first, last] = [samples.slice(0, third), samples.slice(-third)].map((part) =>
    median(part.map((sample) => sample[measure])),
  );
  console.log(`${measure}: ${first.toFixed(0)} in the first third, ${last.toFixed(0)} in the last`);
  if (last > first * ALLOWED_GROWTH) process.exitCode = 1;
}
