import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { wrap } from '../../dist/hosts/node/index.js';
import { openTestGate } from '../../dist/hosts/node/testing.js';
import { seeded } from '../support/random.js';

const DAY = 86_400_000;
const BOT = { agent: 'bot' };

const POLICY = `
taints: [customer]
operations:
  pay:
    capability: write
    args: { amount: integer, to: string, rate: optional number, urgent: optional boolean, note: optional opaque }
  order:
    capability: write
    args: { 'items[].price': number, 'items[].gift': optional boolean, ship.country: string, tags: optional list of string }
  fetch: { capability: read, args: { host: host } }
  mail: { capability: communicate, args: { to: list of email } }
  read: { capability: read, taints: [sensitive, customer] }
leases:
  all: { agents: [bot], operations: [pay, order, fetch, mail, read], expires: 30d }
  one-subject: { agents: [helper], subjects: [user-1], operations: [read], expires: 1d }
rules:
  cap: { effect: deny, operations: [pay], all: [{ field: args.amount, above: 5000 }] }
  large: { effect: ask, operations: [pay], all: [{ field: args.amount, above: 1000 }] }
  fraud: { effect: quarantine, operations: [pay], any: [{ field: args.to, in: [mule-1, mule-2] }] }
  dear: { effect: deny, operations: [order], all: [{ field: 'args.items[].price', above: 100, absent: match }] }
  tagged: { effect: ask, operations: [order], all: [{ field: args.tags, has: fragile, absent: skip }] }
  inside: { effect: deny, operations: [fetch], any: [{ field: args.host, under: corp.example }, { field: args.host, equals: 127.0.0.1 }] }
  outside: { effect: deny, operations: [mail], all: [{ field: args.to, not-under: example.com, absent: match }] }
  leak: { effect: ask, all: [{ field: taints, has: sensitive }, { field: capability, equals: communicate }] }
`;

const clockAt = (time) => ({
  time,
  now() {
    return this.time;
  },
});
const reasonOf = (gate, operation, args, options = BOT) => gate.check(operation, args, options).reason;
const handlers = Object.fromEntries(['pay', 'order', 'fetch', 'mail', 'read'].map((name) => [name, (args) => args]));
const open = (options) => openTestGate({ policy: POLICY, handlers, ...options });

test('the strongest matching rule decides, at its exact boundary', async () => {
  const gate = await open();
  const verdicts = [1000, 1001, 5000, 5001].map((amount) => gate.check('pay', { amount, to: 'a' }, BOT).verdict);
  assert.equal(verdicts, ['allow', 'ask', 'ask', 'deny']);
  assert.equal(gate.check('pay', { amount: 5001, to: 'mule-2' }, BOT), {
    verdict: 'quarantine',
    reason: 'RULE-QUARANTINE',
  });
  assert.equal(gate.explain('pay', { amount: 5001, to: 'mule-2' }, BOT).rules, ['cap', 'fraud', 'large']);
  await gate.close();
});

test('declared arguments are closed', async () => {
  const gate = await open();
  const cases = [
    [{ amount: 1, to: 'a', rate: 0.5, urgent: false, note: [{ any: null }] }, 'PDP-ALLOWED'],
    [{ amount: 1 }, 'PDP-ARGUMENT-MISSING'],
    [{ amount: '1', to: 'a' }, 'PDP-ARGUMENT-WRONG-TYPE'],
    [{ amount: 1.5, to: 'a' }, 'PDP-ARGUMENT-WRONG-TYPE'],
    [{ amount: 2 ** 53, to: 'a' }, 'PDP-ARGUMENT-WRONG-TYPE'],
    [{ amount: 1, to: 'a', rate: null }, 'PDP-ARGUMENT-WRONG-TYPE'],
    [[1, 'a'], 'PDP-ARGUMENT-WRONG-TYPE'],
    [{ amount: 1, to: 'a', approved: true }, 'PDP-ARGUMENT-UNDECLARED'],
    [{ amount: 1, to: 'a', constructor: 1 }, 'PDP-ARGUMENT-UNDECLARED'],
  ];
  for (const [args, reason] of cases) assert.is(reasonOf(gate, 'pay', args), reason, JSON.stringify(args));
  const nested = { items: [{ price: 1 }, { price: 2, extra: 0 }], ship: { country: 'NZ' } };
  assert.is(gate.explain('order', nested, BOT).argument, 'args.items[].extra');
  await gate.close();
});

test('a condition on a list matches if any element does, and an empty list is absent', async () => {
  const gate = await open();
  const order = (items, tags) => gate.check('order', { items, ship: { country: 'NZ' }, tags }, BOT).verdict;
  assert.is(order([{ price: 1 }, { price: 100 }]), 'allow');
  assert.is(order([{ price: 1 }, { price: 100.01 }, { price: 2 }]), 'deny');
  assert.is(order([]), 'deny');
  assert.is(order([{ price: 1 }], []), 'allow');
  assert.is(order([{ price: 1 }], ['red', 'fragile']), 'ask');
  await gate.close();
});

test('hosts and addresses are judged, and handed over, in their normal form', async () => {
  const gate = await open();
  for (const host of ['corp.example', 'DB.Corp.Example.', 'ｃorp.example', '0x7f.1', '2130706433', '[::ffff:7f00:1]']) {
    assert.is(reasonOf(gate, 'fetch', { host }), 'RULE-DENY', host);
  }
  for (const host of ['corp.example:80', 'a@corp.example', 'corp.example/', '']) {
    assert.is(reasonOf(gate, 'fetch', { host }), 'PDP-ARGUMENT-WRONG-TYPE', host);
  }
  assert.equal((await gate.call('fetch', { host: 'NotCorp.Example' }, BOT)).value, { host: 'notcorp.example' });
  assert.is(reasonOf(gate, 'mail', { to: ['a@example.com', 'b@Mail.EXAMPLE.com'] }), 'PDP-ALLOWED');
  assert.is(reasonOf(gate, 'mail', { to: ['a@example.com', 'b@notexample.com'] }), 'RULE-DENY');
  assert.is(reasonOf(gate, 'mail', { to: ['b@example.org,a@example.com'] }), 'PDP-ARGUMENT-WRONG-TYPE');
  await gate.close();
});

test('a lease names its agents, subjects and end', async () => {
  const clock = clockAt(Date.now());
  const gate = await open({ clock });
  const helper = { agent: 'helper', subject: 'user-1' };
  assert.is(reasonOf(gate, 'read', {}, helper), 'PDP-ALLOWED');
  for (const options of [
    { agent: 'helper' },
    { ...helper, subject: 'user-2' },
    { agent: 'stranger' },
    { agent: 'constructor' },
  ]) {
    assert.is(reasonOf(gate, 'read', {}, options), 'PDP-LEASE-MISSING');
  }
  assert.is(reasonOf(gate, 'pay', { amount: 1, to: 'a' }, helper), 'PDP-LEASE-MISSING');
  clock.time += DAY - 1;
  assert.is(reasonOf(gate, 'read', {}, helper), 'PDP-ALLOWED');
  clock.time += 1;
  assert.is(reasonOf(gate, 'read', {}, helper), 'PDP-LEASE-EXPIRED');
  await gate.close();
});

test('of several leases, one that is valid covers the call, whichever way they are indexed', async () => {
  const random = seeded(3);
  const some = (names) => [...new Set([random.pick(names), random.pick(names)])];
  const [agents, subjects, operations] = [
    ['a', 'b', 'c', 'd'],
    ['s', 't', 'u', 'v'],
    ['x', 'y', 'z'],
  ];
  for (let round = 0; round < 10; round++) {
    const draw = () => ({
      agents: some(agents),
      subjects: random.chance(0.8) ? some(subjects) : undefined,
      operations: some(operations),
      expires: random.pick(['1d', '9d']),
    });
    const leases = Array.from({ length: 8 }, draw);
    const policy = {
      operations: Object.fromEntries(operations.map((name) => [name, { capability: 'read' }])),
      leases: { ...leases },
    };
    const clock = clockAt(Date.now());
    const gate = await openTestGate({ policy: JSON.stringify(policy, null, 1), clock });
    clock.time += 2 * DAY;
    for (let n = 0; n < 100; n++) {
      const [agent, subject, operation] = [agents, [...subjects, 'w', undefined], operations].map(random.pick);
      const covering = leases.filter(
        (lease) =>
          lease.agents.includes(agent) &&
          lease.operations.includes(operation) &&
          (lease.subjects?.includes(subject) ?? true),
      );
      const expected = covering.some(({ expires }) => expires === '9d')
        ? 'ALLOWED'
        : covering.length > 0
          ? 'LEASE-EXPIRED'
          : 'LEASE-MISSING';
      assert.is(reasonOf(gate, operation, {}, { agent, subject }), `PDP-${expected}`);
    }
    await gate.close();
  }
});

test('the decision order holds, and nothing turns a quarantine into a deny', async () => {
  const clock = clockAt(Date.now());
  const gate = await open({ clock });
  const everythingWrong = (options) => reasonOf(gate, 'nothing', { x: Number.NaN }, { agent: 'stranger', ...options });
  for (const taint of ['critical', 'authority-injection', 'malformed', 'uninspectable']) {
    assert.is(everythingWrong({ inputs: [wrap('text', { taints: [taint] })] }), 'PDP-CRITICAL-TAINT');
  }
  assert.equal(gate.check('forewrit.publish', {}, BOT), { verdict: 'quarantine', reason: 'PDP-RESERVED-OPERATION' });
  assert.is(everythingWrong(), 'PDP-REQUEST-MALFORMED');
  clock.time -= 5001;
  assert.is(reasonOf(gate, 'nothing', {}), 'PDP-OPERATION-UNKNOWN');
  assert.is(reasonOf(gate, 'pay', {}, { agent: 'stranger' }), 'PDP-CLOCK-BEHIND');
  clock.time += 1;
  assert.is(reasonOf(gate, 'pay', {}, { agent: 'stranger' }), 'PDP-LEASE-MISSING');
  assert.is(reasonOf(gate, 'pay', { amount: 9000 }), 'PDP-ARGUMENT-MISSING');
  clock.time += 400 * DAY;
  assert.is(reasonOf(gate, 'pay', {}, { agent: 'stranger' }), 'PDP-AUTHORITY-EXPIRED');
  await gate.close();
});

test('a clock that jumps past the authority leaves no mark once it is put right', async () => {
  const clock = clockAt(Date.now());
  const gate = await open({ clock });
  clock.time += 4000 * DAY;
  const denied = await gate.call('read', {}, BOT);
  assert.equal([denied.reason, denied.receipt.log], ['PDP-AUTHORITY-EXPIRED', 'primary']);
  clock.time -= 4000 * DAY;
  assert.is((await gate.call('read', {}, BOT)).status, 'completed');
  await gate.close();
});

test('taints pass from inputs and operations to results, and add up over a session', async () => {
  const gate = await open();
  const mail = (options) => gate.check('mail', { to: ['a@example.com'] }, { ...BOT, ...options }).verdict;
  const page = wrap('<p>hello</p>', { source: 'web', taints: ['private-network'] });
  const { envelope } = await gate.call('read', { id: 1 }, { ...BOT, session: 'one', inputs: [page] });
  assert.equal(envelope.taints, ['customer', 'private-network', 'sensitive', 'untrusted']);
  assert.equal([envelope.parents, envelope.digest], [[page.id], wrap({ id: 1 }).digest]);
  assert.equal([mail({ session: 'one' }), mail({ session: 'two' }), mail()], ['ask', 'allow', 'allow']);
  const summary = JSON.parse(JSON.stringify(wrap('a summary', { source: 'model', parents: [envelope] })));
  assert.is(mail({ inputs: [summary] }), 'ask');
  await gate.endSession('one');
  assert.is(mail({ session: 'one' }), 'allow');
  await gate.close();
});

test('calls that share a commit see the inputs of those before them in their session', async () => {
  const gate = await open();
  const mail = (session) => gate.call('mail', { to: ['a@example.com'] }, { ...BOT, session });
  const pay = gate.call(
    'pay',
    { amount: 1, to: 'a' },
    { ...BOT, session: 'one', inputs: [wrap('text', { taints: ['sensitive'] })] },
  );
  const results = await Promise.all([pay, mail('one'), mail('two')]);
  assert.equal(
    results.map(({ status }) => status),
    ['completed', 'pending', 'completed'],
  );
  await gate.close();
});

test('the largest lists that rules can read fit in the core', async () => {
  const domains = Array.from({ length: 128 }, (_, n) => `d${n}.example`);
  const policy = `
operations: { send: { capability: write, args: { to: optional list of email, tags: optional list of string } } }
leases: { all: { agents: [bot], operations: [send], expires: 1d } }
rules:
  domains: { effect: deny, all: [{ field: args.to, under: [${domains}], absent: skip }] }
  tags: { effect: deny, all: [{ field: args.tags, has: last, absent: skip }] }`;
  const gate = await openTestGate({ policy, handlers: { send() {} } });
  assert.is((await gate.call('send', { to: Array(300_000).fill('a@long-name.example') }, BOT)).reason, 'PDP-ALLOWED');
  assert.is((await gate.call('send', { tags: ['last', ...Array(2_790_000).fill('')] }, BOT)).reason, 'RULE-DENY');
  await gate.close();
});

test('a taint cannot be taken off an envelope, or misspelt past a rule', async () => {
  const gate = await open();
  const secret = wrap('text', { taints: ['sensitive'] });
  for (const inputs of [
    [{ ...secret, taints: ['untrusted'] }],
    [{}],
    ['text'],
    [null],
    secret,
    Array(257).fill(secret),
  ]) {
    assert.is(reasonOf(gate, 'read', {}, { ...BOT, inputs }), 'PDP-CRITICAL-TAINT');
  }
  assert.is(reasonOf(gate, 'read', {}, { ...BOT, inputs: Array(256).fill(secret) }), 'PDP-ALLOWED');
  assert.is(
    reasonOf(gate, 'read', {}, { ...BOT, inputs: [wrap('text', { taints: ['sensitve'] })] }),
    'PDP-REQUEST-MALFORMED',
  );
  assert.throws(
    () => wrap('derived', { parents: [{ ...secret, taints: ['untrusted'] }] }),
    /changed after it was made/,
  );
  const names = (count) => Array.from({ length: count }, (_, n) => `taint-${n}`);
  assert.is(wrap('text', { taints: names(31) }).taints.length, 32);
  assert.throws(() => wrap('text', { taints: names(32) }), /limit of 32 taints/);
  await gate.close();
});

test("a result's envelope is of the value as the handler gave it", async () => {
  const gate = await open();
  const result = await gate.call('read', { id: 1 }, BOT);
  result.value.id = 2;
  assert.is({ ...result }.envelope.digest, wrap({ id: 1 }).digest);
  await gate.close();
});

test('rules read the hour and the weekday in UTC', async () => {
  const clock = clockAt(Date.parse('2031-03-07T16:59:59.999Z'));
  const policy = `
operations: { read: { capability: read } }
leases: { all: { agents: [bot], operations: [read], expires: 30d } }
rules:
  closed: { effect: deny, any: [{ field: time.hour, above: 16 }, { field: time.weekday, in: [6, 7] }] }`;
  const gate = await openTestGate({ policy, clock });
  const after = (milliseconds) => {
    clock.time += milliseconds;
    return gate.check('read', {}, BOT).verdict;
  };
  assert.equal(
    [after(0), after(1), after(DAY - 1), after(DAY), after(DAY)],
    ['allow', 'deny', 'deny', 'deny', 'allow'],
  );
  await gate.close();
});

const OPERATORS = {
  above: (value, bound) => value > bound,
  below: (value, bound) => value < bound,
  equals: (value, other) => value === other,
  'not-equals': (value, other) => value !== other,
  in: (value, others) => others.includes(value),
  'not-in': (value, others) => !others.includes(value),
  between: (value, [low, high]) => value >= low && value <= high,
};

test('random rules give the verdict of a plain reading of them', async () => {
  const random = seeded(7);
  const strength = ['allow', 'ask', 'deny', 'quarantine'];
  const seen = new Set();
  for (let round = 0; round < 12; round++) {
    const condition = (name) => {
      const [operator, low] = [random.pick(Object.keys(OPERATORS)), random.below(8) + 1];
      const operand = operator === 'between' || operator.endsWith('in') ? [low, low + 1 + random.below(3)] : low;
      return { name, operator, operand, absent: name === 'a' ? undefined : random.pick(['match', 'skip']) };
    };
    const rules = Array.from({ length: 4 }, () => ({
      effect: random.pick(strength.slice(1)),
      group: random.chance(0.8) ? 'all' : 'any',
      operations: random.pick([['x'], ['y'], ['x', 'y']]),
      conditions: ['a', 'b', 'c'].filter((name) => name === 'b' || random.chance(0.7)).map(condition),
    }));
    const args = { a: 'integer', b: 'optional integer', c: 'list of integer' };
    const written = rules.map(({ effect, group, operations, conditions }, n) => [
      `r${n}`,
      {
        effect,
        operations,
        [group]: conditions.map((c) => ({ field: `args.${c.name}`, [c.operator]: c.operand, absent: c.absent })),
      },
    ]);
    const policy = {
      operations: { x: { capability: 'read', args }, y: { capability: 'read', args } },
      leases: { all: { agents: ['bot'], operations: ['x', 'y'], expires: '1d' } },
      rules: Object.fromEntries(written),
    };
    const gate = await openTestGate({ policy: JSON.stringify(policy, null, 1) });
    for (let n = 0; n < 300; n++) {
      const operation = random.pick(['x', 'y']);
      const call = {
        a: random.below(11),
        b: random.chance(0.7) ? random.below(11) : undefined,
        c: Array.from({ length: random.below(3) }, () => random.below(11)),
      };
      const holds = ({ name, operator, operand, absent }) => {
        const values = [call[name] ?? []].flat();
        return values.length === 0 ? absent === 'match' : values.some((value) => OPERATORS[operator](value, operand));
      };
      const matched = rules.filter(
        (rule) =>
          rule.operations.includes(operation) && rule.conditions[rule.group === 'all' ? 'every' : 'some'](holds),
      );
      const expected = strength[Math.max(0, ...matched.map(({ effect }) => strength.indexOf(effect)))];
      assert.is(gate.check(operation, call, BOT).verdict, expected, JSON.stringify({ rules, operation, call }));
      seen.add(expected);
    }
    await gate.close();
  }
  assert.is(seen.size, 4);
});

test.run();
