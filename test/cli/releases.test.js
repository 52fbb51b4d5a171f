import { copyFileSync, cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { BOT, freshFolder, POLICY, Project } from '../support/project.js';
import { rejection } from '../support/rejection.js';

const PAY = { amount: 500, to: 'a' };
const TIGHTER = POLICY.replace('above: 5000', 'above: 100');

const reasonOf = async (gate) => (await gate.call('pay', PAY, BOT)).reason;
const otherMachine = () => new Project(undefined, { XDG_STATE_HOME: freshFolder(), XDG_CONFIG_HOME: freshFolder() });
const generationOf = (project) => project.must('status', '--json').json.generation;

test('a running gate follows publish and revoke at its next commit, and both are on the record', async () => {
  const project = Project.create();
  const gate = await project.open();
  project.write('forewrit.yaml', TIGHTER);
  assert.is(await reasonOf(gate), 'PDP-ALLOWED');
  assert.match(project.must('publish').stdout, /rule cap.*100/);
  assert.is(await reasonOf(gate), 'RULE-DENY');
  project.must('revoke', 'lease', 'support');
  assert.is(await reasonOf(gate), 'PDP-LEASE-REVOKED');
  assert.match(project.cli('publish').stderr, 'was revoked');
  project.publish(POLICY.replace('support:', 'support-2:'));
  assert.is(await reasonOf(gate), 'PDP-ALLOWED');
  await gate.close();
  const events = project.receipts().filter(({ event }) => event === 'activate' || event === 'revoke');
  assert.equal(
    events.map(({ detail }) => detail.lease ?? detail.floors.revocation.generation),
    [1, 2, 3, 'support', 4],
  );
});

test('a mistake in the policy, or in what to revoke, leaves the active policy as it is', () => {
  const project = Project.create();
  project.write('forewrit.yaml', TIGHTER.replace('operations: [pay]', 'operations: [pya]'));
  const { status, json } = project.cli('publish', '--json');
  assert.equal([status, json.error.problems[0].line, json.error.problems[0].fix.includes('pay')], [2, 17, true]);
  assert.is(project.cli('revoke', 'lease', 'suport', '--json').json.error.code, 'NOT-FOUND');
  assert.is(project.cli('revoke', 'key', 'admin', '--json').json.error.code, 'KEY-LAST');
  assert.is(project.cli('revoke', 'key', 'receipt', '--json').json.error.code, 'KEY-MISSING');
  assert.equal([generationOf(project), project.receipts().length], [1, 1]);
});

test('a key with a torsion component is never activated', () => {
  const project = Project.create();
  const { cases } = JSON.parse(readFileSync(new URL('../../vectors/ed25519.json', import.meta.url), 'utf8'));
  const { key } = cases.find(({ name }) => name === 'key plus 4T, valid either way');
  const { status, stderr } = project.cli('rotate', '--add', 'odd', '--as', 'approver', '--public-key', key);
  assert.is(status, 2);
  assert.match(stderr, `the key ${key} is not a proper Ed25519 key`);
  assert.not.match(project.must('status').stdout, 'odd');
});

test('every key can be rotated under a running gate, and the whole log still verifies against the first root', async () => {
  const project = Project.create();
  const { fingerprint } = project.must('status', '--json').json;
  const oldAdmin = project.keyFile('admin');
  const [oldReceipt, oldApprover] = [project.signer('receipt'), project.signer('approver')];
  const gate = await project.open();
  for (const name of ['receipt', 'recovery', 'approver', 'admin', 'root', 'receipt']) {
    project.must('rotate', name);
    assert.is(await reasonOf(gate), 'PDP-ALLOWED', name);
  }
  const { requestId } = await gate.call('pay', { ...PAY, amount: 2000 }, BOT);
  assert.is((await rejection(gate.approve(requestId, oldApprover))).code, 'NOT-AN-APPROVER');
  await gate.close();
  assert.ok(project.must('verify', '--root', fingerprint, '--json').json.complete);

  rmSync(project.keyFile('admin'));
  assert.is(project.cli('publish', '--key', oldAdmin, '--json').json.error.code, 'KEY-MISSING');
  rmSync(project.keyFile('receipt'));
  assert.is((await rejection(project.open({ signer: oldReceipt }))).code, 'KEY-MISSING');
});

test('a revoked approver can no longer answer, and an added one can', async () => {
  const project = Project.create();
  const { publicKey } = project.must('keygen', 'second.pem', '--dev', '--json').json;
  project.must('rotate', '--add', 'second', '--as', 'approver', '--public-key', publicKey);
  project.must('revoke', 'key', 'approver');
  const gate = await project.open();
  const { requestId } = await gate.call('pay', { ...PAY, amount: 2000 }, BOT);
  assert.is((await rejection(gate.approve(requestId, project.signer('approver')))).code, 'NOT-AN-APPROVER');
  project.must('approve', requestId, '--yes', '--key', 'second.pem');
  assert.is((await gate.resume(requestId)).status, 'completed');
  await gate.close();
});

test('a revoked receipt key can still be retired, which is how verifiers learn of it', () => {
  const project = Project.create();
  const { publicKey } = project.signer('receipt');
  project.must('rotate', '--add', 'second', '--as', 'receipt');
  assert.match(project.must('revoke', 'key', 'receipt').stdout, 'forewrit rotate --remove receipt');
  project.must('rotate', '--remove', 'receipt');
  assert.is(project.trust.authorizations.at(-1).body.payload.retired[0].key, publicKey);
  assert.ok(project.must('verify', '--json').json.complete);
});

test('a lost receipt key is no dead end', async () => {
  const project = Project.create();
  rmSync(project.keyFile('receipt'));
  assert.match(project.cli('status').stdout, 'forewrit rotate receipt');
  project.must('rotate', 'receipt');
  const gate = await project.open();
  assert.is(await reasonOf(gate), 'PDP-ALLOWED');
  await gate.close();
  assert.ok(project.must('verify', '--json').json.complete);
});

test('a release is signed on a machine with only a key and a clone, and activated where there is no such key', async () => {
  const [server, builder] = [Project.create(), otherMachine()];
  const release = builder.path('release.json');
  builder.write('forewrit.yaml', TIGHTER);
  builder.write('.forewrit/trust.json', JSON.stringify(server.trust));
  copyFileSync(server.keyFile('admin'), builder.path('admin.pem'));
  const sign = () => builder.cli('publish', '--out', release, '--key', 'admin.pem');
  assert.match(sign().stderr, 'no release to build on');
  server.must('publish', '--out', release);
  copyFileSync(release, builder.path('older.json'));
  assert.is(generationOf(server), 1);
  for (const name of ['root', 'admin', 'approver']) rmSync(server.keyFile(name));

  assert.is(sign().status, 0);
  const gate = await server.open();
  assert.match(server.must('activate', release).stdout, 'rule cap');
  assert.is(await reasonOf(gate), 'RULE-DENY');
  assert.match(server.must('activate', release).stdout, 'active already');
  assert.match(server.cli('activate', builder.path('older.json')).stderr, 'not newer');
  assert.match(server.cli('activate', 'forewrit.yaml').stderr, 'cannot be used as a release');
  assert.is(await reasonOf(gate), 'RULE-DENY');
  await gate.close();
});

test('a second server joins with keys of its own', () => {
  const [first, second] = [Project.create(), otherMachine()];
  const release = join(freshFolder(), 'release.json');
  const [copycat, keysOf] = [otherMachine(), join(first.keyFile('receipt'), '..')];
  cpSync(keysOf, join(copycat.env.XDG_CONFIG_HOME, 'forewrit', first.trust.deployment), { recursive: true });
  assert.is(copycat.cli('init', '--join', first.path('.forewrit/trust.json'), '--json').json.error.code, 'KEY-SHARED');
  const { keys } = second.must('init', '--join', first.path('.forewrit/trust.json'), '--name', 'web-2', '--json').json;
  first.must('publish', '--out', release);
  assert.match(second.cli('activate', release).stderr, "does not authorize this server's receipt key");
  for (const key of keys)
    first.must('rotate', '--add', key.name, '--as', key.as, '--public-key', key.publicKey, '--out', release);
  for (const server of [first, second]) server.must('activate', release);
  assert.not.ok(existsSync(second.keyFile('admin')));
  assert.equal(
    second
      .lines()
      .filter((line) => line['@seal'])
      .map(({ signer }) => signer),
    ['receipt-web-2'],
  );
  assert.ok(second.must('verify', '--json').json.complete);
  assert.is(first.cli('rotate', 'receipt-web-2', '--json').json.error.code, 'KEY-ELSEWHERE');

  rmSync(second.stateFolder, { recursive: true });
  assert.is(second.cli('activate', release, '--json').json.error.code, 'STATE-MISSING');
  assert.is(second.cli('init', '--join', release, '--json').json.error.code, 'STATE-MISSING');
});

test.run();
