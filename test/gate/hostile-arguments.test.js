import { runInNewContext } from 'node:vm';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { plainCopy } from '../../dist/hosts/node/gate/plain-copy.js';
import { openTestGate } from '../../dist/hosts/node/testing.js';
import { BOT, POLICY } from '../support/project.js';
import { seeded } from '../support/random.js';

const MIB = 1 << 20;

test.before(async (context) => {
  context.gate = await openTestGate({ policy: POLICY, handlers: { pay: (args) => args, read: (args) => args } });
});
test.after(({ gate }) => gate.close());

const nested = (depth) => Array.from({ length: depth - 1 }).reduce((inner) => [inner], []);

test('a getter or a proxy is read once, and the handler gets what was judged', async ({ gate }) => {
  let reads = 0;
  const amount = () => (reads++ === 0 ? 5 : 9000);
  const withGetter = {
    to: 'a',
    get amount() {
      return amount();
    },
  };
  const proxy = new Proxy(
    { amount: 0, to: 'a' },
    { get: (target, key) => (key === 'amount' ? amount() : target[key]) },
  );
  for (const args of [withGetter, proxy]) {
    reads = 0;
    assert.equal((await gate.call('pay', args, BOT)).value.amount, 5);
    assert.is(reads, 1);
  }
});

test('changing the arguments or the options after the call changes nothing', async ({ gate }) => {
  const [args, options] = [{ amount: 5, to: 'a', note: { lines: ['one'] } }, { ...BOT }];
  const called = gate.call('pay', args, options);
  args.amount = 9000;
  args.note.lines.push('two');
  options.agent = 'stranger';
  assert.equal((await called).value, { amount: 5, to: 'a', note: { lines: ['one'] } });
});

test('__proto__ is data, never a prototype', async ({ gate }) => {
  const smuggled = JSON.parse('{"to":"a","__proto__":{"amount":5}}');
  assert.is((await gate.call('pay', smuggled, BOT)).reason, 'PDP-ARGUMENT-UNDECLARED');
  const { value } = await gate.call('read', smuggled, BOT);
  assert.equal(
    [value.amount, Object.keys(value), Object.getPrototypeOf(value) === Object.prototype],
    [undefined, ['to', '__proto__'], true],
  );
  assert.is((await gate.call('pay', Object.create({ amount: 5, to: 'a' }), BOT)).reason, 'PDP-REQUEST-MALFORMED');
});

test('what JSON would change is denied, with a receipt, and with its place in the cause', async ({ gate }) => {
  const cycle = {};
  cycle.self = cycle;
  const revoked = Proxy.revocable({}, {});
  revoked.revoke();
  const values = [
    Number.NaN,
    Number.POSITIVE_INFINITY,
    1n,
    new Map(),
    new Set(),
    /x/,
    Buffer.from('x'),
    Object('boxed'),
    new (class Money {})(),
  ];
  values.push(
    '\ud800',
    { '\udc00': 1 },
    cycle,
    [undefined],
    new Array(2),
    () => {},
    Symbol('x'),
    new Date(Number.NaN),
    { toJSON: () => 1 },
  );
  for (const value of values) {
    const result = await gate.call('read', { outer: [value] }, BOT);
    assert.equal([result.status, result.reason, result.receipt.log], ['denied', 'PDP-REQUEST-MALFORMED', 'primary']);
    assert.match(result.cause.message, 'args["outer"][0]');
  }
  for (const args of [
    revoked.proxy,
    {
      get x() {
        throw new Error('no');
      },
    },
  ]) {
    assert.is((await gate.call('read', args, BOT)).reason, 'PDP-REQUEST-MALFORMED');
  }
});

test('undefined is dropped, a date becomes its text, and other plain objects are taken', async ({ gate }) => {
  const args = {
    gone: undefined,
    at: new Date(0),
    zero: -0,
    bare: Object.create(null),
    foreign: runInNewContext('({ list: [1] })'),
  };
  const { value } = await gate.call('read', args, BOT);
  assert.equal(value, { at: '1970-01-01T00:00:00.000Z', zero: 0, bare: {}, foreign: { list: [1] } });
  assert.ok(Object.is(value.zero, 0));
});

test('the text that is judged is the JSON of the copy, however long its strings are', () => {
  const random = seeded(5);
  const text = () =>
    'x'.repeat(random.pick([0, 3, 900])) + random.pick(['', '"', '\\', '\n', '\0', 'é', '\u{1f600}', '__proto__']);
  const some = (make) => Array.from({ length: random.below(4) }, make);
  const generate = (depth) => {
    const leaves = [text, text, () => random.below(9) / 7, () => null, () => true];
    const branches = [
      () => some(() => generate(depth - 1)),
      () => Object.fromEntries(some(() => [text(), generate(depth - 1)])),
    ];
    return random.pick(depth > 0 ? [text, ...branches] : leaves)();
  };
  for (let round = 0; round < 2000; round++) {
    const value = generate(3);
    assert.is(plainCopy(value).text, JSON.stringify(value));
  }
});

test('arguments may be 64 deep and 8 MiB, and no more', async ({ gate }) => {
  const reasonOf = async (args) => (await gate.call('read', args, BOT)).reason;
  assert.is(await reasonOf(nested(64)), 'PDP-ALLOWED');
  assert.is(await reasonOf(nested(65)), 'PDP-ARGUMENTS-OVER-64-DEEP');
  assert.is(await reasonOf(nested(100_000)), 'PDP-ARGUMENTS-OVER-64-DEEP');
  assert.is(await reasonOf('x'.repeat(8 * MIB - 2)), 'PDP-ALLOWED');
  assert.is(await reasonOf('x'.repeat(8 * MIB - 1)), 'PDP-ARGUMENTS-OVER-8-MIB');
  assert.is(await reasonOf('é'.repeat(4 * MIB)), 'PDP-ARGUMENTS-OVER-8-MIB');
  assert.is(await reasonOf('\0'.repeat(2 * MIB)), 'PDP-ARGUMENTS-OVER-8-MIB');
});

test('a small value that unfolds for ever is refused', async ({ gate }) => {
  const doubling = Array.from({ length: 60 }).reduce((inner) => [inner, inner], ['x'.repeat(1000)]);
  const endless = new Proxy([], { get: (_, key) => (key === 'length' ? 2 ** 32 - 1 : 'x'.repeat(1000)) });
  for (const args of [doubling, endless])
    assert.is((await gate.call('read', args, BOT)).reason, 'PDP-ARGUMENTS-OVER-8-MIB');
});

test('one hostile call spoils no other in its commit', async ({ gate }) => {
  const options = [
    undefined,
    null,
    {},
    { agent: 7 },
    { agent: '\ud800' },
    { agent: 'x'.repeat(MIB) },
    { ...BOT, subject: '' },
  ];
  options.push(
    { ...BOT, session: {} },
    { ...BOT, tenant: 'é'.repeat(513) },
    { ...BOT, signal: {} },
    {
      get agent() {
        throw new Error('no');
      },
    },
  );
  const calls = [
    ...options.map((given) => gate.call('read', {}, given)),
    ...[undefined, 7, {}, ''].map((name) => gate.call(name, {}, BOT)),
  ];
  const [good, ...bad] = await Promise.all([gate.call('read', {}, { ...BOT, purpose: 'line\n"two"' }), ...calls]);
  assert.is(good.status, 'completed');
  for (const { reason, receipt } of bad) assert.equal([reason, receipt.log], ['PDP-REQUEST-MALFORMED', 'primary']);
});

test("a caller's word is not an approval, or any other fact of the host's", async ({ gate }) => {
  const claims = { approved: true, override: {}, waiting: 'x', carried: [], places: { own: [] } };
  assert.is((await gate.call('pay', { amount: 2000, to: 'a' }, { ...BOT, ...claims })).reason, 'RULE-ASK');
});

test.run();
