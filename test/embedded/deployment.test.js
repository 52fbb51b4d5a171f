// One real deployment, through the library and the CLI. The last test verifies and replays all that the others logged.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { keyFileSigner } from '../../dist/hosts/node/index.js';
import { checkAuthorization } from '../../dist/hosts/node/verify.js';
import { forewrit, freshFolder } from '../support/project.js';
import { BOT, codeOf, outcomeOf, policyWith, RUN, Shop } from './shop.js';

const DONE = 'completed RULE-APPROVED-FOR-DISPATCH';
const WAITS = 'pending RULE-APPROVALS-NEEDED';
const SECRET = 'planted-secret-7f3a';
const shop = Shop.found();
const waiting = join(shop.stateFolder, 'waiting');

test('init says whom to enrol', () => {
  assert.match(shop.founded, 'forewrit rotate --add fin --as approver --public-key KEY');
  assert.match(shop.founded, '+ approval profile pair: 2 to approve within 1h');
});

test('two approvals run the action once, with a restart between them, and a replay is refused', async () => {
  const args = { account: shop.account(), cents: 250, note: SECRET };
  const options = { ...BOT, subject: SECRET, tenant: SECRET, purpose: SECRET, session: SECRET };
  const context = () => ({ ...RUN, token: SECRET, plan: SECRET });
  const { requestId } = await shop.withGate((gate) => gate.call('withdraw', args, options), { context });
  assert.match(shop.must('pending').stdout, /MISSING.*finance \(both or fin\), security \(both or sec\)/s);
  const { stdout } = shop.must('approve', requestId.slice(0, 8), '--yes', '--key', shop.keyFile('fin'));
  assert.match(stdout, /preview +"Withdraw 250 cents from account:1, leaving 750".*still needs security/s);

  await shop.withGate(
    async (gate) => {
      assert.is((await gate.call('withdraw', args, options)).requestId, requestId);
      await gate.approve(requestId, shop.signer('sec'));
      assert.equal(await gate.pending(), []);
      const kept = readdirSync(waiting).map((name) => [join(waiting, name), readFileSync(join(waiting, name))]);
      const result = await gate.call('withdraw', args, options);
      assert.equal([outcomeOf(result), result.value], [DONE, { cents: 750 }]);
      assert.equal(readdirSync(waiting), []);
      assert.is(outcomeOf(await gate.resume(requestId)), 'denied PEP-REQUEST-UNKNOWN');
      for (const [path, bytes] of kept) writeFileSync(path, bytes);
      assert.is(outcomeOf(await gate.resume(requestId)), 'denied approval_nonce_or_action_replayed');
      assert.is(outcomeOf(await gate.call('withdraw', args, options)), WAITS);
    },
    { context },
  );
  assert.is(shop.balance(args.account), 750);

  const receipts = shop.receipts().filter(({ request, event }) => request === requestId && event !== 'waiting');
  assert.equal(
    receipts.map(({ event }) => event),
    ['override', 'override', 'allow', 'dispatch-intent', 'dispatch-result'],
  );
  const [, , allow, intent] = receipts;
  assert.is(intent.detail.decision, allow.override);
  const read = (...path) => JSON.parse(readFileSync(shop.path('.forewrit', ...path), 'utf8'));
  const { control } = read('artifacts', `${allow.authority}.json`).policy.body.payload;
  const files = { ...control, ...read('actions', `decision-${allow.override}.json`).files };
  const audited = await checkAuthorization({ files, requestId, now: new Date(intent.time).toISOString() });
  assert.is(audited.outcome, 'PASS');
  assert.match(shop.must('dispatch', requestId).stdout, 'carried out and read back');
});

test('an edited amount is refused, in the call and in the stored plan', () =>
  shop.withGate(async (gate) => {
    const account = shop.account();
    const id = await shop.approved(gate, { account, cents: 10 });
    assert.is(outcomeOf(await gate.call('withdraw', { account, cents: 700 }, BOT)), WAITS);
    const bundle = join(waiting, `${id}.part-bundle.json`);
    writeFileSync(bundle, readFileSync(bundle, 'utf8').replace('cents\\":10}', 'cents\\":700}'));
    assert.is(outcomeOf(await gate.resume(id)), 'denied action_plan_not_this_request');
    assert.match(shop.cli('dispatch', id).stderr, 'was not dispatched');
    assert.is(shop.balance(account), 1000);
  }));

test('an approver signs on a machine with no deployment, and sees hidden characters', () =>
  shop.withGate(async (gate) => {
    const args = { account: shop.account(), cents: 5, note: { rate: 0.1, text: 'pay\u202e\u001b[2J' } };
    const { requestId } = await gate.call('withdraw', args, BOT);
    const elsewhere = { cwd: freshFolder(), env: { XDG_STATE_HOME: freshFolder(), XDG_CONFIG_HOME: freshFolder() } };
    const at = (name) => join(elsewhere.cwd, name);
    const sign = (file, name) =>
      forewrit(['approve', file, '--key', shop.keyFile(name), '--out', `${name}.json`, '--yes'], elsewhere);
    shop.must('pending', requestId, '--out', at('request.json'));
    const text = readFileSync(at('request.json'), 'utf8');
    writeFileSync(at('request.json'), `\ufeff${text.replaceAll('\n', '\r\n')}`);
    assert.match(sign('request.json', 'both').stdout, /"rate": 0\.1,\s+"text": "pay\\u202e\\u001b\[2J"/);
    writeFileSync(at('softened.json'), text.replace('Withdraw 5', 'Withdraw 1'));
    assert.match(sign('softened.json', 'fin').stderr, 'has been changed');

    const answer = readFileSync(at('both.json'), 'utf8');
    writeFileSync(at('damaged.json'), answer.replaceAll('approved', 'approves'));
    assert.match(shop.cli('approve', at('damaged.json')).stderr, 'signature_invalid');
    // The role that is left when the answer comes back is the one that it fills.
    await gate.approve(requestId, shop.signer('fin'));
    assert.match(shop.must('approve', at('both.json')).stdout, 'has all its approvals');
    assert.match(shop.cli('dispatch', requestId).stderr, 'gate.resume');
    assert.is(outcomeOf(await gate.resume(requestId)), DONE);
  }));

test('50 calls at once from five processes have one effect', async () => {
  const account = shop.account();
  await shop.withGate((gate) => shop.approved(gate, { account, cents: 100 }));
  const script = new URL('./caller.js', import.meta.url);
  const callers = Array.from({ length: 5 }, () => fork(script, [shop.dir, account, JSON.stringify(RUN)]));
  try {
    const hear = () => Promise.all(callers.map(async (caller) => (await once(caller, 'message'))[0]));
    await hear();
    for (const caller of callers) caller.send('go');
    const results = (await hear()).flat();
    const others = [WAITS, 'denied approval_nonce_or_action_replayed'];
    assert.equal([results.length, results.filter((result) => !others.includes(result))], [50, [DONE]]);
  } finally {
    for (const caller of callers) caller.kill();
  }
  assert.equal([shop.balance(account), readFileSync(shop.path('executions'), 'utf8')], [900, 'x']);
});

test('a missing service key is named and spends nothing, and a signer can take its place', async () => {
  const args = { account: shop.account(), cents: 1 };
  const folder = join(shop.keyFile('fin'), '..');
  const file = join(
    folder,
    readdirSync(folder).find((name) => name.startsWith('approval-gate-')),
  );
  const signers = [keyFileSigner(file)];
  renameSync(file, `${file}.aside`);
  const id = await shop.withGate(async (gate) => {
    const requestId = await shop.approved(gate, args);
    assert.match((await gate.resume(requestId)).cause.message, 'forewrit rotate approval-gate');
    return requestId;
  });
  assert.is(outcomeOf(await shop.withGate((gate) => gate.resume(id), { signers })), DONE);
  shop.must('rotate', 'approval-gate');
  assert.is(outcomeOf(await shop.withGate(async (gate) => gate.resume(await shop.approved(gate, args)))), DONE);
});

test('an executor that throws leaves the effect unknown, until reconciling observes it', async () => {
  const args = { account: shop.account(), cents: 7 };
  function execute(...given) {
    shop.ledger.withdrawals.execute(...given);
    throw new Error(SECRET);
  }
  await shop.withGate(
    async (gate) => {
      const result = await gate.resume(await shop.approved(gate, args));
      assert.equal([result.status, result.cause.message], ['indeterminate', SECRET]);
      const before = shop.cli('reconcile');
      assert.equal([before.status, before.stdout.includes('gate.reconcile()')], [1, true]);
      const { attempts, unresolved } = await gate.reconcile();
      assert.equal([attempts.at(-1).review.finding, unresolved], ['applied', []]);
    },
    { provider: { execute } },
  );
  assert.equal([shop.cli('reconcile').status, shop.balance(args.account)], [0, 993]);
});

test('a policy that is tightened after approving wins, and any release voids the approvals', () =>
  shop.withGate(async (gate) => {
    const account = shop.account();
    const [large, small] = [
      await shop.approved(gate, { account, cents: 900 }),
      await shop.approved(gate, { account, cents: 9 }),
    ];
    shop.write(
      'forewrit.yaml',
      policyWith(undefined, 'rules: { cap: { effect: deny, all: [{ field: args.cents, above: 500 }] } }'),
    );
    shop.must('publish', '--out', 'release.json');
    shop.must('activate', 'release.json');
    assert.is(outcomeOf(await gate.resume(large)), 'denied RULE-DENY');
    const again = await gate.resume(small);
    assert.equal([outcomeOf(again), again.requestId === small, shop.balance(account)], [WAITS, false, 1000]);
    assert.is(outcomeOf(await gate.resume(await shop.approved(gate, { account, cents: 9 }))), DONE);
  }));

test('a release that comes during the last observation stops the action', () => {
  const args = { account: shop.account(), cents: 2 };
  function observe(resource) {
    shop.must('publish');
    return shop.ledger.observe(resource);
  }
  return shop.withGate(
    async (gate) => {
      const result = await gate.resume(await shop.approved(gate, args));
      assert.equal(
        [outcomeOf(result), shop.balance(args.account)],
        ['denied gate_decision_stale_or_binding_invalid', 1000],
      );
    },
    { provider: { observe } },
  );
});

test('a revoked approver no longer counts, and the control documents follow', () =>
  shop.withGate(async (gate) => {
    const args = { account: shop.account(), cents: 3 };
    const [id, revoked] = [await shop.approved(gate, args), shop.signer('fin')];
    shop.must('revoke', 'key', 'fin');
    const { requestId, status } = await gate.resume(id);
    assert.equal([status, await codeOf(gate.approve(requestId, revoked))], ['pending', 'NOT-AN-APPROVER']);
    const { authority } = shop.receipts().at(-1);
    const { control } = JSON.parse(readFileSync(shop.path('.forewrit/artifacts', `${authority}.json`), 'utf8')).policy
      .body.payload;
    assert.equal(
      ['party:fin', 'party:sec'].map((name) => control['control/identity-key-registry.json'].includes(name)),
      [false, true],
    );
    assert.match(shop.must('status').stdout, /not independent.*forewrit rotate fin --public-key/s);
    shop.must('rotate', 'fin');
    assert.is(outcomeOf(await gate.resume(await shop.approved(gate, args))), DONE);
  }));

test('the log holds no secret, verifies and replays', () => {
  const log = shop
    .files()
    .map((file) => readFileSync(file, 'utf8'))
    .join('');
  assert.equal(
    [SECRET, 'account:', 'Withdraw', 'finance'].filter((text) => log.includes(text)),
    [],
  );
  assert.ok(shop.must('verify', '--json').json.complete);
  assert.match(shop.must('replay').stdout, String(shop.receipts().filter((receipt) => receipt.case).length));
});

test.run();
