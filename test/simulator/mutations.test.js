import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Founding } from './founding.js';
import { MUTATIONS } from './mutations.js';
import { loadProduction } from './production.js';
import { runSchedule } from './schedule.js';

const MAX_SCHEDULES = 1000;
const unchanged = await Founding.of(await loadProduction());

for (const [name, mutation] of Object.entries(MUTATIONS)) {
  test(`the simulator fails without ${name}`, async () => {
    const mutant = await Founding.of(await loadProduction(mutation));
    for (let seed = 1; seed <= MAX_SCHEDULES; seed++) {
      const { message } = await runSchedule(mutant, seed, mutation.faults).catch((error) => error);
      if (message === undefined) continue;
      assert.match(message, /^promise \d: /);
      // So it was the removal that broke the promise, and not the faults alone.
      return runSchedule(unchanged, seed, mutation.faults);
    }
    assert.unreachable(`no promise was broken in ${MAX_SCHEDULES} schedules`);
  });
}

test.run();
