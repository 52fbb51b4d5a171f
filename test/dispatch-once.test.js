// One approval, one effect: against many processes at once, and against a kill at each step.
import { execFile } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openBank, startRedis, withOpenssl, withRedis } from './support/dispatch.js';

const CHILD = fileURLToPath(new URL('support/dispatch-child.js', import.meta.url));

const child = (...args) =>
  new Promise((resolve) => execFile(process.execPath, [CHILD, ...args], (error, stdout) => resolve({ error, stdout })));

async function race(world) {
  const id = await world.request();
  // No observation is answered until all 50 have asked, and the ledger would take every one that it is sent.
  // So only the nonce stands between them and 50 effects.
  const before = world.bank.ledger.observe(id);
  const waiting = [];
  world.hooks.pre = () =>
    new Promise((resolve) => {
      if (waiting.push(resolve) === 50) for (const answer of waiting) answer(before);
    });
  world.hooks.execute = () => {
    world.bank.ledger.deposit(id, -100);
    return { effectId: 'effect' };
  };
  const children = await Promise.all(Array.from({ length: 5 }, () => child(world.project.dir, id, '10')));
  const results = children.flatMap(({ error, stdout }) =>
    error ? assert.unreachable(error.message) : JSON.parse(stdout),
  );
  assert.equal(results.map(({ reasonCode }) => reasonCode).sort(), [
    'execution_and_readback_verified',
    ...Array(49).fill('gate_nonce_replayed'),
  ]);
  assert.equal(
    results.flatMap(({ unrecorded }) => unrecorded),
    [],
  );
  assert.is(world.cents(id), 900);
  const { attempts, unresolved } = await world.dispatcher.reconcile();
  assert.equal([attempts.length, attempts.filter(({ nonce }) => nonce === 'spent').length, unresolved], [50, 1, []]);
}

withOpenssl(test)('50 dispatches from five processes have one effect, on the local store', async () => {
  const world = await openBank();
  await race(world).finally(world.close);
});

withRedis(test)('50 dispatches from five processes have one effect, on Redis', async () => {
  const [world, redis] = await Promise.all([openBank(), startRedis()]);
  appendFileSync(world.project.path('.forewrit/dispatch.yaml'), `valkey: { socket: "${redis.socket}" }\n`);
  await race(world).finally(() => Promise.all([world.close(), redis.stop()]));
});

withOpenssl(test)('a kill at any step never causes two effects, or one without a record', async () => {
  const world = await openBank();
  // The step; whether the killed attempt was sent; whether it had spent the nonce.
  const steps = [
    ['before pre', false, false],
    ['before nonce', false, false],
    ['after nonce', false, true],
    ['after dispatch-intent', false, true],
    ['after execute', true, true],
    ['after post', true, true],
    ['after publish', true, true],
    ['after dispatch-result', true, true],
  ];
  try {
    for (const [step, sent, spent] of steps) {
      const id = await world.request();
      const before = world.bank.ledger.observe(id);
      assert.is((await child(world.project.dir, id, '1', step)).error?.signal, 'SIGKILL', step);
      assert.is(world.cents(id), sent ? 900 : 1000, step);

      const killed = (await world.dispatcher.reconcile()).attempts.filter(({ requestId }) => requestId === id);
      assert.is(killed.length, 1, step);
      const { effect, review } = killed[0];
      if (sent) assert.ok(effect === 'completed' || review.finding === 'applied', step);
      else
        assert.equal(
          [effect, review?.finding],
          step.includes('intent') ? ['indeterminate', 'unchanged'] : ['not-run', undefined],
          step,
        );

      // An observer that lags lets the retry get as far as the nonce.
      world.hooks.pre = () => before;
      const { reasonCode } = await world.dispatcher.dispatch(id);
      assert.is(reasonCode, spent ? 'gate_nonce_replayed' : 'execution_and_readback_verified', step);
      const executions = world.calls.filter((call) => call === 'execute').length;
      assert.is(executions, sent || !spent ? 1 : 0, step);
    }
  } finally {
    await world.close();
  }
});

test.run();
