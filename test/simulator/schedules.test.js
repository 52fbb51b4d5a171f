import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { FAULTS } from './faults.js';
import { Founding } from './founding.js';
import { loadProduction } from './production.js';
import { runSchedule } from './schedule.js';

const founding = await Founding.of(await loadProduction());

const mustHold = (seed, options) =>
  runSchedule(founding, seed, options).catch((error) => {
    throw new Error(`seed ${seed} ${JSON.stringify(options?.crash) ?? ''}: ${error.message}`, { cause: error });
  });

test('the promises hold under every kind of fault', async () => {
  const seen = new Set();
  for (let seed = 1; seed <= 250; seed++) await mustHold(seed, { tally: (what) => seen.add(what) });
  const work = ['approved call', 'publish', 'rotate', 'recover', 'replay', 'torn bytes kept'];
  const exits = ['crash', 'outage', 'log-behind'].map((cause) => `exit from ${cause}`);
  assert.equal(
    [...Object.keys(FAULTS), ...work, ...exits].filter((what) => !seen.has(what)),
    [],
  );
});

test('so they do in the schedules that long runs have found to be hard', async () => {
  for (const seed of [39617, 44924, 67958, 68179, 74294]) await mustHold(seed);
});

for (const kind of ['kill', 'power loss']) {
  test(`the promises hold after a ${kind} before each step of a call, and of the recovery from a torn one`, async () => {
    const story = { script: ['call', 'tear', 'call'], gates: 1, isAttended: false, aimed: {} };
    const seen = new Set();
    const { stepsWithFaults } = await mustHold(2, { ...story, tally: (what) => seen.add(what) });
    assert.ok(seen.has('torn bytes kept') && seen.has('exit from crash'));
    for (let step = 1; step <= stepsWithFaults; step++) await mustHold(2, { ...story, crash: { step, kind } });
  });
}

test('a seed fixes every step and every byte of the logs', async () => {
  const run = async (seeds) => {
    const outcomes = {};
    for (const seed of seeds) outcomes[seed] = await mustHold(seed);
    return outcomes;
  };
  const first = await run([1, 2, 3, 4, 5, 6]);
  assert.equal(await run([6, 5, 4, 3, 2, 1]), first);
  assert.is(new Set(Object.values(first).map(({ digest }) => digest)).size, 6);
});

test.run();
