import * as assert from 'uvu/assert';
import { newStream } from '../../dist/hosts/node/evidence/state.js';
import { FLOOR_KINDS } from '../../dist/hosts/portable/formats.js';
import { contractOf, digest, refuses } from './harness.js';

const floorsAt = (generation) =>
  Object.fromEntries(FLOOR_KINDS.map((kind) => [kind, { generation, digest: digest(String(generation)) }]));

export const FIRST_STATE = {
  authority: digest('a'),
  floors: floorsAt(1),
  time: { epoch: 0, highest: 1_800_000_000_000 },
  stream: newStream('0001aaaaaaaaaaaa'),
};

const withTail = (state, size) => ({
  ...state,
  stream: { ...state.stream, primary: { size, seal: digest('b'), segment: 1, offset: 100 * size } },
});

export function stateContract(test, label, makeProviders) {
  const holds = contractOf(test, label, makeProviders, 'ProtectedState', ({ state }) => state);
  const onceCreated = (name, body) =>
    holds(name, async (state, sibling) => {
      await state.create(FIRST_STATE);
      await body(state, sibling);
    });

  holds('is null until it is created, once', async (state, sibling) => {
    assert.type(state.independent, 'boolean');
    assert.is(await state.read(), null);
    assert.equal(await state.streams(), []);
    await state.create(FIRST_STATE);
    await refuses(() => sibling.create(withTail(FIRST_STATE, 1)));
    assert.equal(await sibling.read(), FIRST_STATE);
    await sibling.secure();
    assert.equal(await state.read(), FIRST_STATE);
    assert.equal(await state.streams(), [FIRST_STATE.stream]);
  });

  onceCreated('advances only from the stream that it holds', async (state, sibling) => {
    assert.is(await state.advance(FIRST_STATE, withTail(FIRST_STATE, 1)), true);
    assert.is(await sibling.advance(FIRST_STATE, withTail(FIRST_STATE, 2)), false);
    assert.equal(await sibling.read(), withTail(FIRST_STATE, 1));
  });

  onceCreated('lets one of many racing advances win', async (state, sibling) => {
    const targets = [1, 2, 3, 4, 5, 6].map((size) => withTail(FIRST_STATE, size));
    const won = await Promise.all(targets.map((to, index) => (index % 2 ? state : sibling).advance(FIRST_STATE, to)));
    assert.is(won.filter(Boolean).length, 1);
    assert.equal(await state.read(), targets[won.indexOf(true)]);
  });

  onceCreated('refuses an advance from before a fence', async (state, sibling) => {
    await sibling.fence();
    assert.is(await state.advance(FIRST_STATE, withTail(FIRST_STATE, 1)), false);
    const fenced = await state.read();
    assert.ok(fenced.stream.worker > FIRST_STATE.stream.worker);
    assert.equal({ ...fenced.stream, worker: 0 }, FIRST_STATE.stream);
    assert.is(await state.advance(fenced, withTail(fenced, 1)), true);
  });

  onceCreated('keeps the later time, and a new epoch is later than any time', async (state) => {
    const timeAfter = async (time) => {
      const from = await state.read();
      assert.is(await state.advance(from, { ...from, time }), true);
      return (await state.read()).time;
    };
    const latest = { epoch: 0, highest: 2 ** 53 - 1 };
    assert.equal(await timeAfter({ epoch: 0, highest: 5 }), FIRST_STATE.time);
    assert.equal(await timeAfter(latest), latest);
    assert.equal(await timeAfter({ epoch: 1, highest: 5 }), { epoch: 1, highest: 5 });
    assert.equal(await timeAfter(latest), { epoch: 1, highest: 5 });
  });

  onceCreated('moves floors only from those that it holds, and never back by accident', async (state) => {
    const second = { ...FIRST_STATE, authority: digest('c'), floors: floorsAt(2) };
    assert.is(await state.advance(FIRST_STATE, second), true);
    assert.is(await state.advance(FIRST_STATE, { ...FIRST_STATE, authority: digest('d'), floors: floorsAt(3) }), false);
    assert.is(await state.advance(FIRST_STATE, withTail(FIRST_STATE, 1)), true);
    assert.equal(await state.read(), withTail(second, 1));
  });

  onceCreated('follows an advance to a new stream', async (state) => {
    const moved = { ...FIRST_STATE, stream: newStream('0002bbbbbbbbbbbb') };
    assert.is(await state.advance(FIRST_STATE, moved), true);
    assert.equal(await state.read(), moved);
    assert.equal(await state.streams(), [moved.stream]);
  });
}

export function latchContract(test, label, makeProviders) {
  const holds = contractOf(test, label, makeProviders, 'Latch', ({ latch }) => latch);

  holds('is clear when created, and creating it again clears nothing', async (latch, sibling) => {
    await latch.create();
    assert.equal(await latch.read(), { generation: 0, cause: null, exit: null });
    await latch.set('outage', 0);
    await sibling.create();
    assert.equal(await sibling.read(), { generation: 1, cause: 'outage', exit: null });
  });

  holds('does not read as clear when it is missing, and can be set even then', async (latch) => {
    assert.is.not((await latch.read()).cause, null);
    await latch.set('state-missing', 4);
    assert.equal(await latch.read(), { generation: 5, cause: 'state-missing', exit: null });
  });

  holds('is set above its own generation and the one given', async (latch, sibling) => {
    await latch.create();
    await latch.set('outage', 7);
    await sibling.set('integrity', 0);
    assert.equal(await latch.read(), { generation: 9, cause: 'integrity', exit: null });
  });

  holds('is cleared only at its generation, and again only by the same exit', async (latch, sibling) => {
    await latch.create();
    await latch.set('crash', 0);
    for (const generation of [0, 2]) await refuses(() => latch.clear(generation, digest('a')));
    await latch.clear(1, digest('a'));
    await sibling.clear(1, digest('a'));
    await refuses(() => latch.clear(1, digest('b')));
    assert.equal(await sibling.read(), { generation: 1, cause: null, exit: digest('a') });
    await latch.set('outage', 1);
    await refuses(() => latch.clear(1, digest('a')));
    assert.equal(await latch.read(), { generation: 2, cause: 'outage', exit: null });
  });
}

export function lockContract(test, label, makeProviders) {
  const holds = contractOf(test, label, makeProviders, 'StreamLock', ({ lock }) => lock);
  const PATIENT_MS = 20_000;

  holds('gives null while it is held, and a wait that ended does not take it later', async (lock, sibling) => {
    const letGo = await lock.acquire(PATIENT_MS);
    assert.is(await sibling.acquire(20), null);
    letGo();
    (await sibling.acquire(PATIENT_MS))();
  });

  holds('has one holder at a time, and everyone gets a turn', async (lock, sibling) => {
    const order = [];
    const takeTurns = async (contender) => {
      for (let turn = 0; turn < 5; turn++) {
        const letGo = await contender.acquire(PATIENT_MS);
        order.push('in');
        await new Promise((resolve) => setTimeout(resolve, 2));
        order.push('out');
        letGo();
      }
    };
    await Promise.all([takeTurns(lock), takeTurns(sibling)]);
    assert.is(order.join(''), 'inout'.repeat(10));
  });
}
