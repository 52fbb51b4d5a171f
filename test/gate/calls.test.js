import { execFile } from 'node:child_process';
import { cpSync, existsSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { promisify } from 'node:util';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { forHuman, NoEffect, openGate, wrap } from '../../dist/hosts/node/index.js';
import { openTestGate } from '../../dist/hosts/node/testing.js';
import { BOT, eventually, freshFolder, LIBRARY, POLICY, Project } from '../support/project.js';
import { rejection } from '../support/rejection.js';

const PAY = { amount: 5, to: 'a' };
const eventsOf = (project) => project.receipts().map(({ event, outcome }) => outcome ?? event);

test('a handler finds its own receipt, seal and case already written', async () => {
  const project = Project.create();
  const pay = (_, { receiptId }) => ({ receiptId, lines: project.lines().slice(-2), cases: project.lines('cases') });
  const gate = await project.open({ handlers: { pay } });
  const { value, receipt } = await gate.call('pay', { ...PAY, note: 'private' }, BOT);
  await gate.close();
  const [allow, seal] = value.lines;
  assert.equal(
    [value.receiptId, allow.event, allow.seq, seal.size],
    [receipt.id, 'allow', receipt.seq, receipt.seq + 1],
  );
  assert.equal(
    value.cases.map(({ args }) => args),
    [{ ...PAY, note: null }],
  );
  assert.is(statSync(project.files('cases')[0]).mode & 0o777, 0o600);
});

test('each way that a handler can end has its status and its outcome', async () => {
  const project = Project.create();
  const thrown = new Error('the connection dropped');
  const endings = {
    value: () => 7,
    nothing: () => Promise.reject(new NoEffect('no funds')),
    threw: () => {
      throw thrown;
    },
  };
  const gate = await project.open({ handlers: { pay: ({ to }) => endings[to]() } });
  const results = [];
  for (const to of Object.keys(endings)) results.push(await gate.call('pay', { amount: 1, to }, BOT));
  assert.equal(
    results.map(({ status }) => status),
    ['completed', 'failed', 'indeterminate'],
  );
  assert.is(results[2].cause, thrown);
  assert.not.match(JSON.stringify(results), 'connection');
  // With no further call, and no close, the last outcome gets a commit of its own.
  await eventually(() => eventsOf(project).includes('indeterminate'));
  const outcomes = project.receipts().filter(({ event }) => event === 'outcome');
  assert.equal(
    outcomes.map(({ allow, allowSeq, outcome }) => [allow, allowSeq, outcome]),
    results.map(({ receipt, status }) => [receipt.id, receipt.seq, status]),
  );
  await gate.close();
});

test('a log holds nothing that a signed artifact does not, and equal calls leave different digests', async () => {
  const project = Project.create();
  const gate = await project.open({
    handlers: { pay: () => 'PLANTED', read: () => Promise.reject(new Error('PLANTED')) },
  });
  const options = {
    ...BOT,
    subject: 'PLANTED',
    tenant: 'PLANTED',
    session: 'PLANTED',
    purpose: 'PLANTED',
    inputs: [wrap('PLANTED')],
  };
  const args = { amount: 4321, to: 'PLANTED' };
  const results = await Promise.all([
    gate.call('pay', { ...args, amount: 1 }, options),
    gate.call('pay', args, options),
    gate.call('pay', args, options),
    gate.call('pay', { ...args, amount: 9000 }, options),
    gate.call('read', args, options),
    gate.call('PLANTED', args, { agent: 'PLANTED' }),
  ]);
  await gate.close();
  assert.not.match(readFileSync(project.files()[0], 'utf8'), /PLANTED|"cap"|"large"|:4321\b|:5000\b/);
  assert.is.not(results[1].receipt.case, results[2].receipt.case);
  for (const result of results) {
    assert.equal(Object.keys(result.forAgent), ['receipt', 'verdict', 'reason', 'next']);
    assert.not.match(JSON.stringify([result.forAgent, forHuman(result)]), /PLANTED|"cap"|"large"/);
    assert.is(forHuman(result).primarySequence, result.receipt.seq);
  }
  assert.equal(
    results.map(({ forAgent }) => forAgent.next),
    ['continue', 'wait-for-approval', 'wait-for-approval', 'stop', 'check-before-retry', 'fix-request'],
  );
});

test('200 calls at once all complete, and share their commits', async () => {
  const project = Project.create();
  const gate = await project.open();
  const results = await Promise.all(
    Array.from({ length: 200 }, (_, amount) => gate.call('pay', { amount, to: 'a' }, BOT)),
  );
  assert.ok(results.every(({ status }) => status === 'completed'));
  await gate.close();
  assert.equal(
    gate.ran.map(({ amount }) => amount),
    [...results.keys()],
  );
  assert.equal(
    project
      .lines()
      .filter((line) => line['@seal'])
      .map(({ size }) => size),
    [1, 201, 401],
  );
});

test('an abort before the decision denies, and one before the handler records not-run', async () => {
  const project = Project.create();
  const late = new AbortController();
  const key = project.signer('receipt');
  const signer = {
    publicKey: key.publicKey,
    sign: async (message) => {
      late.abort();
      return key.sign(message);
    },
  };
  const gate = await project.open({ signer });
  const results = await Promise.all(
    [AbortSignal.abort(), late.signal].map((signal) => gate.call('pay', PAY, { ...BOT, signal })),
  );
  await gate.close();
  assert.equal(
    results.map(({ reason }) => reason),
    ['PEP-ABORTED', 'PEP-ABORTED'],
  );
  assert.equal([gate.ran, eventsOf(project)], [[], ['activate', 'deny', 'allow', 'not-run']]);
});

test('a lease that ends while its commit is being signed runs nothing, and its expiry is recorded', async () => {
  const project = Project.create();
  let skew = 0;
  const key = project.signer('receipt');
  const sign = (message) => {
    skew = 91 * 86_400_000;
    return key.sign(message);
  };
  const gate = await project.open({
    signer: { publicKey: key.publicKey, sign },
    clock: { now: () => Date.now() + skew },
  });
  assert.is((await gate.call('pay', PAY, BOT)).reason, 'PEP-PERMIT-LAPSED');
  assert.is((await gate.call('pay', PAY, BOT)).reason, 'PDP-LEASE-EXPIRED');
  await gate.close();
  assert.equal([gate.ran, eventsOf(project)], [[], ['activate', 'allow', 'expiry', 'not-run', 'deny']]);
  assert.is(project.receipts()[2].lease, 'support');
});

test('a handler that is not listed is refused at open, and an operation with no handler denies', async () => {
  const project = Project.create();
  assert.match((await rejection(project.open({ handlers: { refund() {} } }))).message, /"refund".*forewrit publish/);
  const gate = await project.open({ handlers: { read() {} } });
  assert.is((await gate.call('pay', PAY, BOT)).reason, 'PEP-HANDLER-MISSING');
  await gate.close();
});

test('close waits for the calls in flight, and refuses later ones', async () => {
  const project = Project.create();
  const gate = await project.open({ handlers: { pay: () => new Promise((resolve) => setTimeout(resolve, 50)) } });
  const called = gate.call('pay', PAY, BOT);
  const closed = gate.close();
  assert.is((await gate.call('pay', PAY, BOT)).reason, 'PEP-GATE-CLOSED');
  await closed;
  assert.equal(
    [(await called).status, eventsOf(project), gate.health().ready],
    ['completed', ['activate', 'allow', 'completed'], false],
  );
});

test('a gate that cannot write cases denies, and is not ready until it can', async () => {
  const project = Project.create();
  const gate = await project.open();
  project.write('.forewrit/cases', 'a file in the way');
  assert.is((await gate.call('pay', PAY, BOT)).reason, 'PEP-EVIDENCE-UNAVAILABLE');
  await new Promise((resolve) => setTimeout(resolve, 1200));
  assert.is(gate.health().ready, false);
  const blocked = project.cli('status');
  assert.is(blocked.status, 1);
  assert.match(blocked.stdout, /Calls are denied: .*cases/);
  rmSync(project.path('.forewrit/cases'));
  await eventually(() => gate.health().ready);
  project.must('status');
  const idle = Project.create();
  idle.must('status');
  assert.not.ok(existsSync(idle.path('.forewrit/cases')), 'status made a folder that may belong to the wrong user');
  await gate.close();
});

test('a handler may call the gate', async () => {
  const handlers = { read: () => 'inner', pay: async () => (await gate.call('read', {}, BOT)).value };
  const gate = await openTestGate({ policy: POLICY, handlers });
  assert.is((await gate.call('pay', PAY, BOT)).value, 'inner');
  await gate.close();
});

test('past 65,536 calls in flight a call is refused at once, and counted in the next commit', async () => {
  const project = Project.create();
  const gate = await project.open({ handlers: { read() {} } });
  const calls = Array.from({ length: 65_538 }, () => gate.call('read', {}, BOT));
  const refused = await Promise.all(calls.slice(-2));
  assert.equal(
    refused.map(({ reason, receipt }) => [reason, receipt]),
    Array(2).fill(['PEP-TOO-MANY-IN-FLIGHT', null]),
  );
  assert.ok((await Promise.all(calls.slice(0, -2))).every(({ status }) => status === 'completed'));
  await gate.close();
  assert.match(readFileSync(project.files()[0], 'utf8').slice(0, 4096), /"count":2,"epoch":0,"event":"refused"/);
});

test('past 256 MiB of arguments and inputs in flight a call is refused at once', async () => {
  const gate = await openTestGate({ policy: POLICY, handlers: { read() {} } });
  const inputs = [{ ...wrap('text'), padding: 'x'.repeat(4 << 20) }];
  const args = 'x'.repeat((8 << 20) - 2 - JSON.stringify(inputs).length);
  const calls = Array.from({ length: 33 }, () => gate.call('read', args, { ...BOT, inputs }));
  assert.equal(
    (await Promise.all(calls)).map(({ reason }) => reason),
    [...Array(32).fill('PDP-ALLOWED'), 'PEP-TOO-MANY-IN-FLIGHT'],
  );
  await gate.close();
});

test('several processes share one gapless log across segments, and one session', async () => {
  const project = Project.create(`${POLICY}log: { segment: 8KiB }\n`);
  const worker = `
    import { openGate } from ${JSON.stringify(LIBRARY)};
    const gate = await openGate({ handlers: { read() {} } });
    for (let n = 0; n < 30; n++) {
      const { status, reason } = await gate.call('read', {}, { agent: 'bot', session: 'shared' });
      if (status !== 'completed') throw new Error(reason);
    }`;
  const gate = await project.open();
  const run = () => promisify(execFile)(process.execPath, ['--input-type=module', '-e', worker], { cwd: project.dir });
  await Promise.all([run(), run(), run()]);
  assert.equal(gate.explain('read', {}, { ...BOT, session: 'shared' }).taints, ['sensitive', 'untrusted']);
  assert.is((await gate.call('pay', PAY, BOT)).status, 'completed');
  await gate.close();
  // The workers never closed their gates, yet ended by themselves with every outcome written.
  assert.equal(
    project.receipts().map(({ seq }) => seq),
    [...Array(1 + 2 * 91).keys()],
  );
  assert.ok(project.files().length > 5);
  assert.ok(project.must('verify', '--json').json.complete);
});

test('a copy of the project cannot block the original, and a moved project goes on', async () => {
  const project = Project.create();
  const copy = freshFolder();
  cpSync(project.dir, copy, { recursive: true });
  assert.is((await rejection(openGate({ dir: copy }))).code, 'DEPLOYMENT-COPIED');
  const moved = new Project(`${project.dir}-moved`);
  renameSync(project.dir, moved.dir);
  const gate = await moved.open();
  assert.is((await gate.call('pay', PAY, BOT)).status, 'completed');
  await gate.close();
});

test('a gate does not open under a trust file that was changed, and brings an older one up to date', async () => {
  const project = Project.create();
  const older = project.trust;
  project.must('rotate', 'approver');
  const current = project.trust;
  project.write('.forewrit/trust.json', JSON.stringify({ ...current, root: project.signer('admin').publicKey }));
  assert.is((await rejection(project.open())).code, 'TRUST-MISMATCH');
  assert.is(project.cli('status', '--json').json.error.code, 'TRUST-MISMATCH');
  project.must('publish');
  assert.equal(project.trust, current);
  project.write('.forewrit/trust.json', `\ufeff${JSON.stringify(older, null, 4).replaceAll('\n', '\r\n')}`);
  await (await project.open()).close();
  assert.equal(project.trust, current);
});

test('opening a folder with no deployment says what to run', async () => {
  assert.match((await rejection(openGate({ dir: freshFolder() }))).message, 'forewrit init');
});

test.run();
