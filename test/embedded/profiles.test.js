// What a profile asks for, on gates in memory with a real ledger.
import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwawayAuthority } from '../../dist/hosts/node/admin/throwaway.js';
import { canFill } from '../../dist/hosts/node/embedded/seats.js';
import { compilePolicy } from '../../dist/hosts/node/policy/compile.js';
import { openTestGate } from '../../dist/hosts/node/testing.js';
import { signArtifact } from '../../dist/hosts/portable/artifacts.js';
import { Ledger } from '../../examples/dispatch/ledger.js';
import { freshFolder } from '../support/project.js';
import { ACCOUNT, BOT, codeOf, outcomeOf, policyWith, RUN } from './shop.js';

const DONE = 'completed RULE-APPROVED-FOR-DISPATCH';
const ARGS = { account: ACCOUNT, cents: 100 };
const compile = (text) => compilePolicy(text, { file: 'policy', now: Date.now() });

/** `work` gets the gate and what is around it, all of which it may change as it goes. */
const scenario = (title, work, policy = policyWith()) =>
  test(title, async () => {
    const ledger = new Ledger(freshFolder());
    ledger.open(ACCOUNT, 1000);
    const world = { ledger, provider: { ...ledger.withdrawals }, run: { ...RUN }, ahead: 0 };
    const clock = { now: () => Date.now() + world.ahead };
    const gate = await openTestGate({
      policy,
      clock,
      handlers: { withdraw: world.provider },
      approvals: { context: () => world.run },
    });
    world.balance = () => ledger.read(ACCOUNT).account.cents;
    world.call = (options = BOT, args = ARGS) => gate.call('withdraw', args, options);
    world.approve = (id, name, role) => codeOf(gate.approve(id, gate.approvers[name], { role }));
    world.approved = async (...given) => {
      const { requestId } = await world.call(...given);
      for (const name of ['fin', 'sec']) await gate.approve(requestId, gate.approvers[name]);
      return requestId;
    };
    await work(gate, world).finally(() => gate.close());
  });

scenario(
  'an approval does not outlive the state that it was given for',
  async (gate, { ledger, provider, approved }) => {
    ledger.withdraw(ACCOUNT, 1000, ledger.observe(ACCOUNT));
    const id = await approved(BOT, { account: ACCOUNT, cents: 0 });
    ledger.deposit(ACCOUNT, 50);
    let executions = 0;
    provider.execute = () => executions++;
    assert.equal(
      [outcomeOf(await gate.resume(id)), executions],
      ['denied mutable_state_drift_or_population_invalid', 0],
    );
  },
);

scenario(
  'a change after the last observation makes the executor refuse',
  async (gate, { ledger, provider, approved, balance }) => {
    provider.execute = (...given) => {
      ledger.deposit(ACCOUNT, 1);
      return ledger.withdrawals.execute(...given);
    };
    assert.equal(
      [outcomeOf(await gate.resume(await approved())), balance()],
      ['failed provider_atomic_precondition_rejected', 1001],
    );
  },
);

scenario('one person cannot fill two roles, and one who holds none fills none', async (gate, { call, approve }) => {
  const { requestId } = await call();
  assert.is(await codeOf(gate.approve(requestId, gate.approver)), 'NOT-AN-APPROVER');
  assert.is(await approve(requestId, 'fin', 'security'), 'NOT-AN-APPROVER');
  assert.is(await approve(requestId, 'both', 'security'), 'accepted');
  assert.is(await approve(requestId, 'both', 'finance'), 'ALREADY-APPROVED');
  assert.is(await approve(requestId, 'sec'), 'NOT-AN-APPROVER');
  assert.equal((await gate.pending())[0].approval.missing, [{ role: 'finance', approvers: ['fin'] }]);
  assert.is((await call()).status, 'pending');
});

scenario('the subject, the agent and a delegate cannot approve', async (gate, { call, approve, run }) => {
  const forFin = (await call({ ...BOT, subject: 'fin' })).requestId;
  const answers = [await approve(forFin, 'fin'), await approve(forFin, 'both'), await approve(forFin, 'sec')];
  assert.equal([...answers, outcomeOf(await gate.resume(forFin))], ['NOT-AN-APPROVER', 'accepted', 'accepted', DONE]);
  assert.is(await approve((await call({ agent: 'sec' })).requestId, 'sec'), 'NOT-AN-APPROVER');
  run.delegates = ['router', 'both'];
  assert.is(await approve((await call()).requestId, 'both'), 'NOT-AN-APPROVER');
  assert.is(outcomeOf(await call({ ...BOT, subject: 'fin' })), 'denied PEP-APPROVERS-MISSING');
});

scenario('each part of the run must be there, and stay what was approved', async (gate, world) => {
  for (const change of [
    { token: 't2' },
    { delegation: 'd2' },
    { plan: 'other' },
    { step: '3' },
    { delegates: ['router'] },
  ]) {
    const id = await world.approved();
    world.run = { ...RUN, ...change };
    assert.is(outcomeOf(await gate.resume(id)), 'denied execution_context_changed');
    world.run = RUN;
  }
  const ofOne = await world.approved({ ...BOT, session: 'one' });
  assert.is(outcomeOf(await gate.resume(ofOne, { session: 'two' })), 'pending RULE-APPROVALS-NEEDED');
  const id = await world.approved();
  world.run = { ...RUN, token: undefined };
  const result = await gate.resume(id);
  assert.equal([outcomeOf(result), world.balance()], ['denied execution_context_value_missing', 1000]);
  assert.match(result.cause.message, 'has no token');
  world.run = RUN;
  assert.is(outcomeOf(await gate.resume(id)), DONE);
});

scenario('approvals lapse, and a rejection denies', async (gate, world) => {
  const id = await world.approved();
  world.ahead = 3_600_001;
  const { status, requestId } = await world.call();
  assert.equal([status, requestId === id], ['pending', false]);
  await world.approve(requestId, 'fin');
  await gate.reject(requestId, gate.approvers.sec);
  assert.equal([outcomeOf(await world.call()), world.balance()], ['denied RULE-REJECTED', 1000]);
});

scenario(
  'the kernel comes first, and a satisfied profile satisfies an ask',
  async (gate, { call, approved, provider }) => {
    assert.is(outcomeOf(await gate.resume(await approved())), DONE);
    provider.plan = assert.unreachable;
    assert.is(outcomeOf(await call({ agent: 'stranger' })), 'denied PDP-LEASE-MISSING');
    assert.is(outcomeOf(await call(BOT, { ...ARGS, cents: 'all' })), 'denied PDP-ARGUMENT-WRONG-TYPE');
  },
  policyWith(undefined, 'rules: { any: { effect: ask, all: [{ field: args.cents, above: 0 }] } }'),
);

scenario(
  'any two of three, with further evidence and no preview',
  async (gate, { call, approve, provider, ledger }) => {
    const lacking = await call();
    assert.equal([outcomeOf(lacking), await gate.pending()], ['denied PEP-PLAN-FAILED', []]);
    assert.match(lacking.cause.message, 'evidence.fraud');
    provider.plan = (args) => ({
      ...ledger.withdrawals.plan(args),
      summary: undefined,
      evidence: { fraud: { score: 3 } },
    });
    const { requestId } = await call();
    assert.equal(
      [await approve(requestId, 'c'), (await call()).status, await approve(requestId, 'a')],
      ['accepted', 'pending', 'accepted'],
    );
    assert.is(outcomeOf(await call()), DONE);
  },
  policyWith('roles: { owner: [a, b, c] }, count: 2, evidence: [fraud], preview: false'),
);

scenario(
  'approvers see, and the executor gets, exactly the arguments of the call',
  async (gate, { call, approve, provider, ledger }) => {
    for (const note of [0.1, 1e21, -2.5e-7, { '@json': '1' }, 'é\u2028😀', [1, { b: null }]]) {
      const args = { account: ACCOUNT, cents: 1, note };
      const { requestId } = await call(BOT, args);
      assert.equal((await gate.pending())[0].args, args);
      for (const name of ['fin', 'sec']) await approve(requestId, name);
      provider.execute = (given, precondition) => ({
        ...ledger.withdrawals.execute(given, precondition),
        value: given,
      });
      assert.equal((await call(BOT, { note, cents: 1, account: ACCOUNT })).value, args);
    }
  },
);

scenario('arguments too large for an action plan are refused before anybody is asked', async (gate, { call }) => {
  const result = await call(BOT, { ...ARGS, note: 'x'.repeat(4 << 20) });
  assert.equal([outcomeOf(result), await gate.pending()], ['denied file_too_large', []]);
});

scenario('a lease that ends during the last observation stops the action', async (gate, world) => {
  world.ahead = 86_400_000 - 30_000;
  const id = await world.approved();
  world.provider.observe = (resource) => {
    world.ahead += 40_000;
    return world.ledger.observe(resource);
  };
  const result = await gate.resume(id);
  assert.equal([outcomeOf(result), world.balance()], ['denied execution_context_changed', 1000]);
  assert.match(result.cause.message, 'effective_scope');
});

test('a plain handler never runs for an operation with a profile', async () => {
  const gate = await openTestGate({ policy: policyWith(), handlers: { withdraw: assert.unreachable } });
  const result = await gate.call('withdraw', ARGS, BOT).finally(() => gate.close());
  assert.is(outcomeOf(result), 'denied PEP-HANDLER-MISSING');
  assert.match(result.cause.message, '{ plan, observe, execute }');
});

test('the core lets neither an override nor a decision for another request satisfy a profile', async () => {
  const now = Date.now();
  const { authority, signers } = await throwawayAuthority(compile(policyWith()), now);
  const moment = { clock: now, highest: now, epoch: 0, recovery: 0, mode: 'normal' };
  const judge = (more, args = ARGS) =>
    authority.explain(moment, { request: { operation: 'withdraw', ...BOT, ...more }, argsText: JSON.stringify(args) });
  const salt = 'a'.repeat(32);
  const binding = authority.bind(judge({}).key, salt);
  const { deployment, authorization } = authority.summary;
  const payload = { request: salt, binding, decision: 'approve', epoch: 0 };
  const artifact = await signArtifact(authority.core, signers.approver, {
    kind: 'override',
    payload,
    deployment,
    authorization,
    issued: now,
    expires: now + 1000,
  });
  const dispatch = { action: binding, salt, decision: 'b'.repeat(64) };
  const judged = [
    judge({ override: { artifact, salt } }),
    judge({ dispatch }, { ...ARGS, cents: 101 }),
    judge({ dispatch: 1 }),
    judge({ dispatch }),
  ];
  assert.equal(
    judged.map(({ verdict, reason }) => `${verdict} ${reason}`),
    [
      'ask RULE-OVERRIDE-INVALID',
      'ask RULE-APPROVALS-NEEDED',
      'ask RULE-APPROVALS-NEEDED',
      'allow RULE-APPROVED-FOR-DISPATCH',
    ],
  );
});

test('each mistake in a profile is named, with its fix', () => {
  const mistakes = [
    [policyWith('roles: { a: x, b: x }'), /never be satisfied/],
    [policyWith('roles: { a: x, b: y }, count: 1'), /any 2 of 3/],
    [policyWith('roles: {}'), /has 0 roles/],
    [policyWith('roles: [a, b]'), /who holds it/],
    [policyWith('roles: { a: x }, lifetime: 2d'), /1m to 1d/],
    [policyWith('roles: { a: x }, lifetme: 2m'), /mean "?lifetime/],
    [policyWith('roles: { a: x }, evidence: effect_preview'), /makes that evidence itself/],
    [policyWith('roles: { a: x }, remote: { observer: { url: "http://localhost/" } }'), /https:/],
    [policyWith().replace('approval: pair', 'approval: pairs'), /unknown approval profile "pairs"/],
    [
      policyWith().replace('approval: pair', 'approval: pair\n    handler: pay.js'),
      /both an approval profile and a handler/,
    ],
  ];
  for (const [text, message] of mistakes) assert.throws(() => compile(text), message, text);
});

test('seats can be filled exactly when some choice of different people fills them', () => {
  const people = ['a', 'b', 'c', 'd'];
  const search = ([seat, ...rest], taken) =>
    !seat || seat.approvers.some((name) => !taken.includes(name) && search(rest, [...taken, name]));
  for (let bits = 0; bits < 1 << 12; bits++) {
    const seats = [0, 4, 8].map((shift) => ({ approvers: people.filter((_, index) => (bits >> (shift + index)) & 1) }));
    assert.is(canFill(seats), search(seats, []));
  }
});

test("the manual's policies compile", () => {
  const page = readFileSync(new URL('../../docs/approvals.md', import.meta.url), 'utf8');
  const [first] = [...page.matchAll(/```yaml\n([^`]*)```/g)].map(([, text]) => text);
  assert.equal(Object.keys(compile(first).approvals.profiles), ['withdrawal']);
});

test.run();
