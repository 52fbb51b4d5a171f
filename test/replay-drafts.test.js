import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwawayDeployment } from '../dist/hosts/node/admin/throwaway.js';
import { Gate } from '../dist/hosts/node/gate/gate.js';
import { wrap } from '../dist/hosts/node/index.js';
import { compilePolicy } from '../dist/hosts/node/policy/compile.js';
import { historyOf } from '../dist/hosts/node/replaying/history.js';
import { Rehearsal } from '../dist/hosts/node/replaying/rehearsal.js';
import { openTestGate } from '../dist/hosts/node/testing.js';
import { Replay } from '../dist/hosts/portable/replay-log.js';
import { BOT, freshFolder, POLICY, Project } from './support/project.js';
import { seeded } from './support/random.js';

const DAY_MS = 86_400_000;
const dir = freshFolder();
mkdirSync(join(dir, 'real'));
symlinkSync('real', join(dir, 'link'));

const compile = (text, now = Date.now()) => compilePolicy(text, { file: 'policy', now });

/** Runs `use` on a gate in memory, and replays what it leaves under each draft. */
async function history(policy, use, clock = Date) {
  const deployment = await throwawayDeployment(compile(policy, clock.now()), dir, clock);
  const names = Object.keys(compile(policy).manifest.operations);
  const gate = await Gate.open(deployment, deployment.site, Object.fromEntries(names.map((name) => [name, () => {}])));
  await use(gate, deployment.signers);
  await gate.close();
  return async (draft) => {
    const rehearsal = new Rehearsal(compile(draft), Number.POSITIVE_INFINITY);
    const { trust, source } = await historyOf(deployment.providers, deployment.layout);
    const replay = await new Replay(trust, source, { onSame: rehearsal.add.bind(rehearsal) }).run();
    return { ...rehearsal.report, replay };
  };
}

test('the command lists what a draft would have decided differently, and what it cannot tell', async () => {
  const project = Project.create();
  const gate = await project.open();
  for (const args of [{ amount: 10 }, { amount: 600 }, { amount: 20, note: 'gift' }])
    await gate.call('pay', { to: 'a\nb', ...args }, BOT);
  await gate.close();
  project.write('draft.yaml', POLICY.replace('1000', '500').replace('optional opaque', 'optional string'));
  const { status, stdout } = project.cli('replay', '--policy', 'draft.yaml');
  assert.is(status, 1);
  assert.equal(stdout.replace(/\S+Z \S+ #\d+ /g, '').split('\n'), [
    'draft.yaml would have decided 1 of 3 calls differently: 1 allow -> ask.',
    '  bot pay {"amount":600,"to":"a\\nb"}',
    '    allow -> ask (rule large)',
    'Cannot tell for 1 call: the case did not keep what the draft reads.',
    '  bot pay {"amount":20,"note":null,"to":"a\\nb"}',
    '    allow -> cannot tell: args.note was opaque',
    '',
  ]);
  assert.is(project.cli('replay', '--policy', 'forewrit.yaml').status, 0);
});

test('approvals, clock faults and lapsed leases are no difference', async () => {
  let now = Date.now() - 200 * DAY_MS;
  const reasons = [];
  const use = async (gate, { approver }) => {
    const pay = () => gate.call('pay', { amount: 2000, to: 'a' }, BOT);
    await gate.approve((await pay()).requestId, approver);
    for (const step of [0, -DAY_MS, 100 * DAY_MS]) {
      now += step;
      reasons.push((await pay()).reason);
    }
    reasons.push((await gate.call('read', {}, { ...BOT, signal: AbortSignal.abort() })).reason);
  };
  const { unchanged, changed, cannotTell } = await (await history(POLICY, use, { now: () => now }))(POLICY);
  assert.equal(reasons.slice(0, 3), ['RULE-OVERRIDDEN', 'PDP-CLOCK-BEHIND', 'PDP-LEASE-EXPIRED']);
  assert.equal([unchanged, changed, cannotTell], [5, 0, 0]);
});

test('it cannot tell what a session would have carried, if the draft changes what results carry', async () => {
  const rehearse = await history(POLICY, async (gate) => {
    for (const options of [BOT, { ...BOT, session: 's' }]) await gate.call('pay', { amount: 1, to: 'a' }, options);
  });
  const rule = '  leak: { effect: deny, operations: pay, all: [{ field: taints, has: secret }] }\n';
  assert.is((await rehearse(POLICY + rule)).unchanged, 2);
  const { unchanged, doubts } = await rehearse(POLICY.replace('[sensitive]', '[secret]') + rule);
  assert.equal(
    [unchanged, doubts.map(({ why }) => why)],
    [1, ['rule leak may match: the draft changes which results carry secret']],
  );
});

const PATHS = [`${dir}/real`, `${dir}/link`, 'link', `${dir}/é`];
const VALUES = {
  integer: [1, 7, -3],
  number: [1.5, 7, 1e21, -0, 5e-324],
  boolean: [true, false],
  string: ['Example.com', 'example.com', '', '\u{10000}"\n', `${dir}/link/a`],
  host: ['Example.com', 'a.example.com.', 'bücher.example', 'a b'],
  email: ['Ann@Example.com', 'b@other.org', '@'],
  path: [`${dir}/link/a`, `${dir}/real/../É/a`, 'real/a', 'a', `${dir}/.forewrit/log`, '/'],
};
const HOSTILE = [
  null,
  [],
  [[1]],
  {},
  { '': 1 },
  JSON.parse('{"__proto__":1}'),
  Number.NaN,
  2 ** 53,
  '\ud800',
  new Date(0),
];

function conditionOn(random, field, type) {
  const tests = {
    integer: [{ above: 5 }, { in: [1, -3] }],
    number: [{ below: 2 }, { between: [2, 8] }],
    boolean: [{ equals: true }],
    string: [{ equals: 'Example.com' }, { 'not-in': ['example.com'] }],
    host: [{ under: 'example.com' }, { 'not-equals': 'example.com' }],
    email: [{ 'not-under': 'example.com' }],
    path: ['under', 'not-under', 'overlaps'].map((operator) => ({ [operator]: random.pick(PATHS) })),
  }[type.split(' ').at(-1)];
  const absent = /optional|list/.test(type) && { absent: random.pick(['match', 'skip']) };
  return tests ? [{ field, ...random.pick(tests), ...absent }] : [];
}

/** With `like`, most of the declarations stay as they are there. */
function randomPolicy(random, like) {
  const type = () =>
    random.pick(['', '', 'optional ', 'list of ']) + random.pick([...Object.keys(VALUES), 'path', 'opaque']);
  const operations = {};
  const rules = {};
  for (const name of ['one', 'two', 'three']) {
    const kept = like?.operations[name]?.args ?? {};
    const fields = ['a', 'b', 'c.d'].filter((field) =>
      like && random.chance(0.9) ? field in kept : random.chance(0.6),
    );
    const args = Object.fromEntries(fields.map((field) => [field, (random.chance(0.7) && kept[field]) || type()]));
    const base = like && random.chance(0.8) ? like.operations[name]?.base : random.pick([undefined, '.', 'link']);
    const hasPath = Object.values(args).some((declared) => declared.endsWith('path'));
    operations[name] = { capability: 'write', ...(random.chance(0.95) && { args, ...(hasPath && { base }) }) };
    for (const effect of ['ask', 'deny', 'quarantine']) {
      const conditions = Object.entries(operations[name].args ?? {})
        .filter(() => random.chance(0.5))
        .flatMap(([field, declared]) => conditionOn(random, `args.${field}`, declared));
      if (random.chance(0.2)) conditions.push({ field: 'taints', has: 'secret' });
      if (conditions[0])
        rules[`${name}-${effect}`] = { effect, operations: name, [random.pick(['all', 'any'])]: conditions };
    }
  }
  const leases = { all: { agents: 'bot', operations: Object.keys(operations), expires: '1d' } };
  const cases = { arguments: random.pick(['declared', 'declared', 'whole']) };
  return { operations, leases, rules, cases, log: { segment: '16KiB' } };
}

function randomCall(random, policies) {
  const operation = random.chance(0.95)
    ? random.pick(['one', 'two', 'three'])
    : random.pick(['other', 'forewrit.x', 7]);
  const args = {};
  for (const [field, type] of Object.entries(random.pick(policies).operations[operation]?.args ?? {})) {
    if (random.chance(type.startsWith('optional') ? 0.3 : 0.02)) continue;
    const one = () => random.pick(random.chance(0.05) ? HOSTILE : (VALUES[type.split(' ').at(-1)] ?? VALUES.string));
    const value = type.startsWith('list') ? Array.from({ length: random.below(3) }, one) : one();
    Object.assign(args, field === 'c.d' ? { c: { d: value } } : { [field]: value });
  }
  const inputs = random.pick([
    undefined,
    undefined,
    [wrap('a', { taints: ['secret'] })],
    random.chance(0.2) ? [{}] : [],
  ]);
  return [
    operation,
    random.chance(0.03) ? random.pick(HOSTILE) : args,
    { agent: random.chance(0.95) ? 'bot' : 'x', inputs },
  ];
}

test('under random policies every hostile call replays, and a draft is never misjudged', async () => {
  const totals = { unchanged: 0, changed: 0, cannotTell: 0 };
  for (let seed = 1; seed <= Number(process.env.SEEDS ?? 16); seed++) {
    const random = seeded(seed);
    const old = randomPolicy(random);
    const policies = [old, randomPolicy(random, old)];
    const [oldText, draftText] = policies.map((policy) => JSON.stringify(policy, null, 1));
    const calls = Array.from({ length: 150 }, () => randomCall(random, policies));
    const oracle = await openTestGate({ dir, policy: draftText });
    let results;
    const rehearse = await history(oldText, async (gate) => {
      results = await Promise.all(calls.map((call) => gate.call(...call)));
    });
    const report = await rehearse(draftText);
    assert.equal([report.replay.ok, report.replay.same], [true, calls.length], `seed ${seed}`);
    for (const [index, { receipt, forAgent }] of results.entries()) {
      if (report.doubts.some(({ seq }) => seq === receipt.seq)) continue;
      const told = report.changes.find(({ seq }) => seq === receipt.seq)?.after.verdict ?? forAgent.verdict;
      assert.is(told, oracle.check(...calls[index]).verdict, `seed ${seed}, call ${index}`);
    }
    await oracle.close();
    for (const key of Object.keys(totals)) totals[key] += report[key];
    if (seed % 4 === 0) assert.is((await rehearse(oldText)).unchanged, calls.length, `seed ${seed}`);
  }
  assert.ok(
    totals.changed > 100 && totals.cannotTell > 100 && totals.unchanged > totals.cannotTell,
    JSON.stringify(totals),
  );
});

test.run();
