import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { wrap } from '../../dist/hosts/node/index.js';
import { openTestGate } from '../../dist/hosts/node/testing.js';
import { BOT, freshFolder, POLICY, Project } from '../support/project.js';
import { rejection } from '../support/rejection.js';

const HOUR = 3_600_000;
const LARGE = { amount: 2000, to: 'a' };

async function inMemory(policy = POLICY) {
  const clock = { time: Date.now(), now: () => clock.time };
  const ran = [];
  const gate = await openTestGate({ policy, clock, handlers: { pay: (args) => ran.push(args), read() {} } });
  const approved = async (args = LARGE, options = BOT) => {
    const { requestId } = await gate.call('pay', args, options);
    await gate.approve(requestId, gate.approver);
    return requestId;
  };
  return { gate, clock, ran, approved };
}

const waitingFile = (project, pattern) => {
  const folder = join(project.stateFolder, 'waiting');
  return join(
    folder,
    readdirSync(folder).find((name) => pattern.test(name)),
  );
};

test('of two waiting calls only the approved one runs, once, across restarts', async () => {
  const project = Project.create();
  const other = { amount: 3000, to: 'b' };
  let gate = await project.open();
  const [first, second] = [await gate.call('pay', LARGE, BOT), await gate.call('pay', other, BOT)];
  await gate.close();
  assert.equal(
    project.must('pending', '--json').json.map(({ requestId, args }) => [requestId, args]),
    [
      [first.requestId, LARGE],
      [second.requestId, other],
    ],
  );
  project.must('approve', second.requestId.slice(0, 8), '--yes');

  gate = await project.open();
  assert.is((await gate.call('pay', { to: 'a', amount: 2000 }, BOT)).requestId, first.requestId);
  assert.is((await gate.call('pay', other, BOT)).reason, 'RULE-OVERRIDDEN');
  const again = await gate.call('pay', other, BOT);
  await gate.close();
  assert.equal([gate.ran, again.status, again.requestId === second.requestId], [[other], 'pending', false]);
  const trail = project.receipts().filter(({ request }) => request === second.requestId);
  assert.equal(
    trail.map(({ event, approver }) => [event, approver]),
    [
      ['waiting', undefined],
      ['override', 'approver'],
      ['allow', 'approver'],
    ],
  );
  assert.ok(project.must('verify', '--json').json.complete);
});

test('an approval is for one exact request', async () => {
  const { gate, ran, approved } = await inMemory(POLICY.replace('[bot]', '[bot, other]'));
  const options = { ...BOT, subject: 's', tenant: 't', purpose: 'p' };
  await approved(LARGE, options);
  const changes = [
    { agent: 'other' },
    { subject: 'x' },
    { tenant: undefined },
    { purpose: 'x' },
    { inputs: [wrap('x', { taints: ['secret'] })] },
  ];
  for (const change of changes) assert.is((await gate.call('pay', LARGE, { ...options, ...change })).status, 'pending');
  for (const args of [
    { ...LARGE, amount: 5000 },
    { ...LARGE, note: 'x' },
  ])
    assert.is((await gate.call('pay', args, options)).status, 'pending');
  assert.equal(ran, []);
  assert.is((await gate.call('pay', LARGE, options)).status, 'completed');
  await gate.close();
});

test('one approval presented 20 times at once, to two gates, runs once', async () => {
  const project = Project.create();
  const gates = [await project.open(), await project.open()];
  const { requestId } = await gates[0].call('pay', LARGE, BOT);
  await gates[1].approve(requestId, project.signer('approver'));
  const calls = Array.from({ length: 20 }, (_, n) =>
    n % 4 < 2 ? gates[n % 2].call('pay', LARGE, BOT) : gates[n % 2].resume(requestId),
  );
  assert.is((await Promise.all(calls)).filter(({ status }) => status === 'completed').length, 1);
  assert.is(gates[0].ran.length + gates[1].ran.length, 1);
  await Promise.all(gates.map((gate) => gate.close()));
});

test('a spent approval stays spent when its files are put back', async () => {
  const project = Project.create();
  const gate = await project.open();
  await gate.approve((await gate.call('pay', LARGE, BOT)).requestId, project.signer('approver'));
  const [waiting, backup] = [join(project.stateFolder, 'waiting'), freshFolder()];
  cpSync(waiting, backup, { recursive: true });
  assert.is((await gate.call('pay', LARGE, BOT)).status, 'completed');
  await gate.close();
  cpSync(backup, waiting, { recursive: true });
  const reopened = await project.open();
  assert.equal([(await reopened.call('pay', LARGE, BOT)).status, reopened.ran], ['pending', []]);
  await reopened.close();
});

test('restoring the project does not revive a spent approval', async () => {
  const project = Project.create();
  let gate = await project.open();
  await gate.approve((await gate.call('pay', LARGE, BOT)).requestId, project.signer('approver'));
  const backup = freshFolder();
  cpSync(project.dir, backup, { recursive: true });
  assert.is((await gate.call('pay', LARGE, BOT)).status, 'completed');
  await gate.close();
  rmSync(project.dir, { recursive: true });
  cpSync(backup, project.dir, { recursive: true });
  gate = await project.open();
  assert.is((await gate.call('pay', LARGE, BOT)).reason, 'PEP-RECOVERY-ONLY');
  project.must('recover', '--accept-loss', '--yes');
  assert.equal([(await gate.call('pay', LARGE, BOT)).status, gate.ran], ['pending', []]);
  await gate.close();
});

test('a release voids an approval, and a tighter policy denies the approved call', async () => {
  const project = Project.create();
  const gate = await project.open();
  const approve = async () => {
    const result = await gate.call('pay', LARGE, BOT);
    await gate.approve(result.requestId, project.signer('approver'));
    return result;
  };
  project.must('revoke', 'override', (await approve()).requestId);
  const second = await approve();
  assert.is(second.reason, 'RULE-OVERRIDE-INVALID');
  project.publish(POLICY.replace('5000', '1500'));
  assert.equal(
    [(await gate.call('pay', LARGE, BOT)).reason, (await gate.resume(second.requestId)).reason, gate.ran],
    ['RULE-DENY', 'RULE-DENY', []],
  );
  await gate.close();
});

test('an approval lasts 3,600 seconds, and a request one day', async () => {
  const { gate, clock, approved } = await inMemory();
  await approved();
  clock.time += HOUR - 1;
  assert.is((await gate.call('pay', LARGE, BOT)).status, 'completed');
  await approved();
  clock.time += HOUR;
  const { reason, requestId } = await gate.call('pay', LARGE, BOT);
  assert.is(reason, 'RULE-OVERRIDE-INVALID');
  clock.time += 24 * HOUR - 1;
  assert.is((await gate.pending()).length, 1);
  clock.time += 1;
  assert.equal([await gate.pending(), (await gate.resume(requestId)).reason], [[], 'PEP-REQUEST-UNKNOWN']);
  assert.is((await rejection(gate.approve(requestId, gate.approver))).code, 'REQUEST-UNKNOWN');
  await gate.close();
});

test('a rejection denies the call for an hour, and cannot be approved over', async () => {
  const { gate, clock, ran } = await inMemory();
  const { requestId } = await gate.call('pay', LARGE, BOT);
  await gate.reject(requestId, gate.approver);
  assert.is((await rejection(gate.approve(requestId, gate.approver))).code, 'REQUEST-ANSWERED');
  assert.equal(
    [(await gate.call('pay', LARGE, BOT)).reason, (await gate.resume(requestId)).reason],
    ['RULE-REJECTED', 'RULE-REJECTED'],
  );
  clock.time += HOUR;
  assert.equal([(await gate.call('pay', LARGE, BOT)).reason, ran], ['RULE-ASK', []]);
  await gate.close();
});

test('resume keeps the taints of the request, and refuses another agent or a cancelled call', async () => {
  const { gate, ran, approved } = await inMemory();
  await gate.call('read', {}, { ...BOT, session: 's' });
  const requestId = await approved(LARGE, { ...BOT, session: 's' });
  await gate.endSession('s');
  assert.is((await gate.resume(requestId, { agent: 'other' })).reason, 'PEP-REQUEST-UNKNOWN');
  assert.equal([(await gate.resume(requestId, { signal: AbortSignal.abort() })).reason, ran], ['PEP-ABORTED', []]);
  assert.equal((await gate.resume(requestId, BOT)).envelope.taints, ['sensitive', 'untrusted']);
  await gate.close();
});

test('the session that gets a result is the one that is tainted by it', async () => {
  const { gate } = await inMemory(POLICY.replace('capability: write', 'capability: write\n    taints: [secret]'));
  const isTainted = (session) => gate.explain('read', {}, { ...BOT, session }).taints.includes('secret');
  const ids = [];
  for (const session of ['a', 'b']) ids.push((await gate.call('pay', LARGE, { ...BOT, session })).requestId);
  await gate.approve(ids[1], gate.approver);
  await gate.resume(ids[1]);
  assert.equal(['a', 'b', 'c'].map(isTainted), [false, true, false]);
  await gate.approve(ids[0], gate.approver);
  await gate.resume(ids[0], { session: 'c' });
  assert.equal(['a', 'b', 'c'].map(isTainted), [false, true, true]);
  await gate.close();
});

test('a request is resumed once, even after the rule that held it has gone', async () => {
  const project = Project.create();
  const gate = await project.open();
  const { requestId } = await gate.call('pay', LARGE, BOT);
  project.publish(POLICY.replace('above: 1000', 'above: 3000'));
  const results = [
    ...(await Promise.all([gate.resume(requestId), gate.resume(requestId)])),
    await gate.resume(requestId),
  ];
  assert.equal(results.map(({ reason }) => reason).sort(), [
    'PDP-ALLOWED',
    'PEP-REQUEST-UNKNOWN',
    'PEP-REQUEST-UNKNOWN',
  ]);
  await gate.close();
});

test('an answer lasts its hour, whenever in the day it is given, and then frees its place', async () => {
  const { gate, clock } = await inMemory();
  const asked = await Promise.all(
    Array.from({ length: 256 }, (_, n) => gate.call('pay', { ...LARGE, to: `${n}` }, BOT)),
  );
  await gate.reject(asked[0].requestId, gate.approver);
  assert.is((await gate.call('pay', LARGE, BOT)).reason, 'PEP-TOO-MANY-WAITING');
  clock.time += 2 * HOUR;
  assert.is((await gate.call('pay', LARGE, BOT)).reason, 'RULE-ASK');
  clock.time += 22 * HOUR - 1;
  await gate.approve(asked[1].requestId, gate.approver);
  clock.time += HOUR - 1;
  assert.is((await gate.resume(asked[1].requestId)).status, 'completed');
  await gate.close();
});

test('a request that was revoked before its answer gives way to a new one', async () => {
  const project = Project.create();
  const gate = await project.open();
  const { requestId } = await gate.call('pay', LARGE, BOT);
  project.must('revoke', 'override', requestId);
  assert.is(project.cli('approve', requestId, '--yes', '--json').json.error.code, 'REQUEST-STALE');
  assert.is.not((await gate.call('pay', LARGE, BOT)).requestId, requestId);
  await gate.close();
});

test('only an approver signs, and a forged answer lifts nothing', async () => {
  const project = Project.create();
  const gate = await project.open();
  const { requestId } = await gate.call('pay', LARGE, BOT);
  for (const name of ['receipt', 'recovery', 'admin', 'root']) {
    assert.is((await rejection(gate.approve(requestId, project.signer(name)))).code, 'NOT-AN-APPROVER');
  }
  const impostor = { ...project.signer('receipt'), publicKey: project.signer('approver').publicKey };
  assert.is((await rejection(gate.approve(requestId, impostor))).code, 'RCT-SIGNATURE-INVALID');
  await gate.reject(requestId, project.signer('approver'));
  const answer = waitingFile(project, /answer/);
  writeFileSync(answer, readFileSync(answer, 'utf8').replace('"reject"', '"approve"'));
  assert.equal([(await gate.call('pay', LARGE, BOT)).reason, gate.ran], ['RULE-OVERRIDE-INVALID', []]);
  await gate.close();
});

test('a request whose stored arguments were edited is neither shown nor signed', async () => {
  const project = Project.create();
  const gate = await project.open();
  const { requestId } = await gate.call('pay', { ...LARGE, amount: 4999 }, BOT);
  const request = waitingFile(project, /\d\.json/);
  writeFileSync(request, readFileSync(request, 'utf8').replace('"amount":4999', '"amount":1001'));
  assert.equal(await gate.pending(), []);
  assert.is((await rejection(gate.approve(requestId, project.signer('approver')))).code, 'REQUEST-STALE');
  await gate.close();
});

test('an agent may have 256 requests waiting, and all agents 1,024', async () => {
  const { gate } = await inMemory(POLICY.replace('[bot]', '[a, b, c, d, e]'));
  const ask = (agent, count) =>
    Promise.all(Array.from({ length: count }, (_, n) => gate.call('pay', { ...LARGE, to: `${n}` }, { agent })));
  const reasons = async (agent, count) => (await ask(agent, count)).map(({ reason }) => reason);
  assert.equal(await reasons('a', 257), [...Array(256).fill('RULE-ASK'), 'PEP-TOO-MANY-WAITING']);
  for (const agent of ['b', 'c', 'd']) assert.equal(await reasons(agent, 256), Array(256).fill('RULE-ASK'));
  assert.equal([await reasons('e', 1), await reasons('a', 1)], [['PEP-TOO-MANY-WAITING'], ['RULE-ASK']]);
  await gate.close();
});

test('approve shows hidden characters, and does nothing unasked', async () => {
  const project = Project.create();
  const gate = await project.open();
  const to = 'a\u001b[2K\u202e\u200b\u009b\u{e0041}\nApproved.';
  const { requestId } = await gate.call('pay', { ...LARGE, to }, { ...BOT, purpose: 'x\r\ny\u2028' });
  const unconfirmed = project.cli('approve', requestId);
  assert.equal([unconfirmed.status, unconfirmed.stderr.includes('--yes')], [2, true]);
  assert.match(unconfirmed.stdout, String.raw`"a\u001b[2K\u202e\u200b\u009b\udb40\udc41\nApproved."`);
  for (const { stdout } of [unconfirmed, project.must('pending'), project.must('pending', '--json')])
    assert.not.match(stdout, /[^\n -~…]/);
  assert.is(project.must('pending', '--json').json[0].args.to, to);
  project.must('reject', requestId);
  assert.equal([(await gate.resume(requestId)).reason, project.must('pending', '--json').json], ['RULE-REJECTED', []]);
  await gate.close();
});

test.run();
