// node test/simulator/run.js [--schedules N] [--seed FIRST] [--trace]
// Runs the schedules with seeds from FIRST on. `--schedules 1 --seed S --trace` shows every step of one.
import { parseArgs } from 'node:util';
import { Founding } from './founding.js';
import { loadProduction } from './production.js';
import { runSchedule } from './schedule.js';

const MAX_VIOLATIONS = 20;
const PROGRESS_EVERY = 5000;

const { values } = parseArgs({
  options: {
    schedules: { type: 'string', default: '1000' },
    seed: { type: 'string', default: '1' },
    trace: { type: 'boolean' },
  },
});
const [count, first] = [Number(values.schedules), Number(values.seed)];
if (!Number.isSafeInteger(count) || !Number.isSafeInteger(first) || count < 1) {
  console.error('--schedules and --seed take whole numbers');
  process.exit(2);
}

const founding = await Founding.of(await loadProduction());
const seen = new Map();
const options = { tally: (what) => seen.set(what, (seen.get(what) ?? 0) + 1), trace: values.trace && console.log };
let [done, steps, violations] = [0, 0, 0];

function summary() {
  const { user, system } = process.cpuUsage();
  return `${done} schedules from seed ${first}, ${steps} steps, ${violations} violations, ${((user + system) / 1e6).toFixed(0)} s of CPU`;
}

while (done < count && violations < MAX_VIOLATIONS) {
  try {
    steps += (await runSchedule(founding, first + done, options)).steps;
  } catch (error) {
    violations++;
    console.log(`seed ${first + done}: ${values.trace ? error.stack : error.message}`);
  }
  if (++done % PROGRESS_EVERY === 0 && done < count) console.log(summary());
}
for (const what of [...seen.keys()].sort()) console.log(`${String(seen.get(what)).padStart(9)}  ${what}`);
console.log(summary());
process.exitCode = violations > 0 ? 1 : 0;
