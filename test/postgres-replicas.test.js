// Moving, joining, restoring and taking over, through the commands that docs/fleet.md gives.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Reason } from '../dist/hosts/node/index.js';
import { Machine } from './support/fleet.js';
import { query, withPostgres } from './support/postgres.js';
import { BOT, CLI, freshFolder, POLICY } from './support/project.js';
import { rejection } from './support/rejection.js';

const [postgresTest, shared] = withPostgres(test);

const pay = (gate, amount = 1) => gate.call('pay', { amount, to: 'shop' }, BOT);
const paysOn = async (machine) => (await machine.using(pay)).status;
const errorOf = (machine, ...args) => machine.cli(...args, '--json').json.error?.code;
const useUrl = (machine, url) => Object.assign(machine.env, { FOREWRIT_POSTGRES_URL: url });

/** A denial has no outcome, and its commit carries those that are owed. So no later commit can race an operator. */
const commitOutcomes = async (gate) => assert.is((await pay(gate, 9000)).reason, Reason.RULE_DENY);

postgresTest('a restore of all of a machine is detected and runs nothing; its stream can then be closed', async () => {
  const machine = await Machine.start(shared.withFiles.gate);
  assert.is(await paysOn(machine), 'completed');
  const restore = machine.snapshot();
  assert.is(await paysOn(machine), 'completed');
  restore();
  await machine.using(async (gate) => {
    assert.is((await pay(gate)).reason, Reason.RECOVERY_ONLY);
    assert.equal([gate.ran, gate.health().cause], [[], 'log-behind']);
  });
  const { json, status } = machine.cli('status', '--json');
  assert.equal(
    [status, json.cause, json.postgres.replica, json.postgres.ownsSchema],
    [1, 'log-behind', 'first', false],
  );
  // On loopback the database is on this machine too.
  assert.is(json.sharedRollbackDomain, true);

  await machine.run('recover', '--accept-loss', '--yes');
  assert.is(await paysOn(machine), 'completed');
  assert.is((await machine.run('verify')).gaps.length, 2);
});

postgresTest('a restore of the database is detected by a replica that is ahead of it, or that it forgot', async () => {
  const { server } = shared;
  const { name, gate } = await server.database();
  const first = await Machine.start(gate);
  await server.asSuperuser(`create database earlier template ${name}`);
  const second = await first.add('second');
  await first.using(pay);
  for (const machine of [first, second]) useUrl(machine, server.url('gate', 'earlier'));
  await first.using(async (restored) => {
    assert.is((await pay(restored)).status, 'denied');
    assert.is(restored.health().cause, 'log-ahead');
  });
  assert.is((await rejection(second.open())).code, 'STATE-MISSING');
  assert.is(errorOf(second, 'init', '--join', '.forewrit/trust.json'), 'STATE-MISSING');
});

postgresTest('without its files, a takeover closes the stream at its protected head', async () => {
  const first = await Machine.start(shared.withFiles.gate);
  const heir = first.blank();
  await first.using(async (gate) => {
    await pay(gate);
    assert.is(errorOf(heir, 'init', '--join', '.forewrit/trust.json', '--name', 'first'), 'REPLICA-EXISTS');
    assert.is(errorOf(heir, 'postgres', 'takeover', 'first'), 'CONFIRMATION-NEEDED');
    assert.is((await pay(gate)).status, 'completed');
    await commitOutcomes(gate);
    assert.is((await heir.run('postgres', 'takeover', 'first', '--yes')).closed, true);
    assert.is((await pay(gate)).status, 'denied');
  });
  assert.is(await paysOn(heir), 'completed');
  const [open, closed] = await heir.run('postgres', 'replicas');
  assert.equal([open.replica, open.status, closed.status], ['first', 'open', 'closed']);
  assert.is(closed.receipts, first.receipts().length);
  assert.equal((await heir.run('verify')).absent, [`${closed.stream}/primary`]);

  // A person can put the loss on the record, from a machine that has no stream.
  rmSync(first.path('.forewrit/log'), { recursive: true });
  await first.run('postgres', 'takeover', closed.stream, '--for-recovery');
  await first.run('recover', '--accept-loss', '--yes');
  heir.gather(first);
  const { json } = heir.cli('verify', '--json');
  assert.equal([json.intact, json.gaps[0].acknowledged], [true, closed.receipts]);
});

/** Leaves an allow that was appended and never advanced to, as a process that dies there does. */
async function dieBeforeAdvancing(machine) {
  let isDying = false;
  const providers = (usual) => {
    const state = Object.create(usual.state);
    for (const write of ['advance', 'fence'])
      state[write] = (...args) => (isDying ? Promise.reject(new Error('gone')) : usual.state[write](...args));
    return { ...usual, state };
  };
  const die = async (gate) => {
    isDying = true;
    assert.is((await pay(gate)).status, 'denied');
  };
  await machine.using(die, { providers });
}

postgresTest('a commit that a replica left does not spoil the log once its key is retired', async () => {
  const first = await Machine.start(shared.withFiles.gate);
  const [closed, returning] = [await first.add('closed'), await first.add('returning')];
  for (const machine of [closed, returning]) await dieBeforeAdvancing(machine);
  const { stream } = await first.run('postgres', 'takeover', 'closed', '--yes');
  await first.run('rotate', 'receipt');
  cpSync(first.keyFile('receipt'), join(returning.keysFolder, basename(first.keyFile('receipt'))));
  assert.is(await paysOn(returning), 'completed');

  first.gather(closed, returning);
  const held = readFileSync(closed.files()[0], 'utf8');
  assert.is((await first.run('verify')).intact, false);
  const [name] = (await first.run('postgres', 'takeover', stream, '--yes')).setAside;
  const kept = [first.path('.forewrit/log', basename(closed.files()[0])), first.path('.forewrit/salvage', name)];
  assert.is(kept.map((file) => readFileSync(file, 'utf8')).join(''), held);
  assert.is((await first.run('verify')).complete, true);
});

postgresTest('a move takes everything along, and the local state is never used again', async () => {
  const machine = await Machine.start(
    undefined,
    `${POLICY}  leak:\n    effect: deny\n    all: [{ field: taints, has: sensitive }]\n`,
  );
  const inSession = { ...BOT, session: 'chat' };
  const stale = await machine.open();
  await stale.call('read', {}, inSession);
  const [spent, approved] = [await pay(stale, 2000), await pay(stale, 3000)];
  for (const { requestId } of [spent, approved]) await stale.approve(requestId, machine.signer('approver'));
  // The spent approval's files come back, so that only its nonce stops it.
  const [waiting, kept] = [join(machine.stateFolder, 'waiting'), freshFolder()];
  cpSync(waiting, kept, { recursive: true });
  assert.is((await pay(stale, 2000)).status, 'completed');
  cpSync(kept, waiting, { recursive: true });

  useUrl(machine, shared.withLogs.gate);
  assert.is((await rejection(machine.open())).code, 'NOT-MOVED');
  const restore = machine.snapshot();
  assert.equal(await machine.run('postgres', 'move'), { replica: 'first', moved: true, logs: true });
  assert.is((await pay(stale)).status, 'denied');
  await stale.close();
  await machine.using(async (gate) => {
    assert.is((await gate.call('pay', { amount: 1, to: 'shop' }, inSession)).status, 'denied');
    assert.is((await pay(gate, 2000)).status, 'pending');
    assert.is((await pay(gate, 3000)).status, 'completed');
  });
  assert.equal([machine.files(), machine.files('cases')], [[], []]);
  assert.is((await machine.run('verify')).complete, true);
  assert.match(machine.must('status').stdout, 'share one rollback domain, the database');

  useUrl(machine, '');
  assert.is((await rejection(machine.open())).code, 'POSTGRES-URL-MISSING');
  assert.is((await machine.using(pay, { postgres: shared.withLogs.gate })).status, 'completed');
  writeFileSync(join(machine.keysFolder, 'postgres-url'), `\ufeff${shared.withLogs.gate}\r\n`);
  assert.is(await paysOn(machine), 'completed');
  rmSync(join(machine.keysFolder, 'postgres-url'));
  rmSync(machine.stateFolder, { recursive: true });
  assert.is(errorOf(machine, 'recover'), 'POSTGRES-URL-MISSING');

  restore();
  useUrl(machine, shared.withLogs.gate);
  assert.is((await rejection(machine.open())).code, 'NOT-MOVED');
  assert.is(errorOf(machine, 'postgres', 'move'), 'STREAM-EXISTS');
});

postgresTest("after a move the gate's role cannot cut the log of a stream that had been given up", async () => {
  const machine = await Machine.start();
  const [segment] = machine.files();
  const earlier = readFileSync(segment);
  await machine.using(pay);
  writeFileSync(segment, earlier);
  await machine.run('recover', '--accept-loss', '--yes');
  useUrl(machine, shared.withLogs.gate);
  await machine.run('postgres', 'move');
  const cut = query(shared.withLogs.gate, `select forewrit.cut($1, '', $2, 1, 0)`, [
    machine.trust.deployment,
    `${basename(segment).slice(0, 16)}/primary`,
  ]);
  assert.is((await rejection(cut)).hint, 'STREAM-NOT-OURS');
  assert.is(await paysOn(machine), 'completed');
  const { intact, gaps } = await machine.run('verify');
  assert.equal([intact, gaps.length > 0], [true, true]);
});

postgresTest('a move that is killed at any step leaves at most one live state, and can be finished', async () => {
  const machine = await Machine.start();
  await machine.using(pay);
  await machine.run('recover', '--clock', '--yes');
  const restore = machine.snapshot();
  const { deployment } = machine.trust;
  const receipts = machine.receipts().length;
  const killer = new URL('support/die-at-rename.js', import.meta.url).href;
  // The seat; the local state; and, after the commit, the log and the seat again.
  for (const [step, isLocal] of [
    ['replica.json:1', true],
    ['state.moved:1', false],
    ['state.moved:1:after', false],
    ['moved/cases:1', false],
    ['replica.json:2', false],
  ]) {
    const env = { ...process.env, ...useUrl(machine, shared.withLogs.gate), DIE_AT_RENAME: step };
    const killed = spawnSync(process.execPath, ['--import', killer, CLI, 'postgres', 'move'], {
      cwd: machine.dir,
      env,
    });
    assert.is(killed.signal, 'SIGKILL', step);
    assert.is((await rejection(machine.open())).code, isLocal ? 'NOT-MOVED' : 'MOVE-UNFINISHED', step);
    useUrl(machine, '');
    if (isLocal) assert.ok(await machine.using((gate) => gate.health().ready));
    else assert.is((await rejection(machine.open())).code, 'POSTGRES-URL-MISSING', step);

    useUrl(machine, shared.withLogs.gate);
    assert.is((await machine.run('postgres', 'move')).moved, true, step);
    assert.is((await machine.using(pay)).receipt.seq, receipts, step);
    restore();
    for (const table of ['files', 'blobs', 'seats', 'streams'])
      await query(shared.withLogs.owner, `delete from forewrit.${table} where deployment = $1`, [deployment]);
    await query(shared.withLogs.owner, 'delete from forewrit.deployments where id = $1', [deployment]);
  }
});

postgresTest("the container recipe of docs/fleet.md runs as it is written, with no person's key", async () => {
  const page = readFileSync(new URL('../docs/fleet.md', import.meta.url), 'utf8');
  const [, script] = /```sh\n(#!\/bin\/sh\n[^`]*)```/.exec(page);
  const first = await Machine.start(shared.withLogs.gate);
  const [secrets, programs] = [freshFolder(), freshFolder()];
  symlinkSync(CLI, join(programs, 'forewrit'));
  for (const key of ['receipt', 'recovery'].map((name) => first.keyFile(name)))
    cpSync(key, join(secrets, 'forewrit', first.trust.deployment, basename(key)));
  const trust = readFileSync(first.path('.forewrit/trust.json'));
  const emptyContainer = (keys) => {
    const container = new Machine(shared.withLogs.gate);
    container.write('.forewrit/trust.json', trust);
    Object.assign(container.env, { XDG_CONFIG_HOME: keys });
    return container;
  };
  const start = ({ dir, env }) =>
    spawnSync('sh', ['-c', script, 'entrypoint', 'forewrit', 'status'], {
      cwd: dir,
      env: { ...process.env, ...env, REPLICA: 'web-1', PATH: `${programs}:${process.env.PATH}` },
      encoding: 'utf8',
    });
  // The image was built before this authorization.
  await first.run('rotate', 'approver');

  assert.is(start(emptyContainer(freshFolder())).status > 0, true);
  const [container, replacement] = [emptyContainer(secrets), emptyContainer(secrets)];
  assert.match(start(container).stdout, 'Ready: calls can run');
  assert.match(start(container).stdout, 'This machine is replica web-1');
  assert.is(await paysOn(container), 'completed');
  assert.match(start(replacement).stdout, 'Ready: calls can run');
  assert.is(await paysOn(replacement), 'completed');
  assert.is((await rejection(container.open())).code, 'REPLICA-FENCED');

  assert.is(readdirSync(replacement.keysFolder).length, 2);
  assert.not(existsSync(replacement.path('.forewrit/log')));
  const { json } = replacement.must('verify', '--json');
  assert.equal([json.complete, json.stores.length], [true, 2]);
});

postgresTest('a shared receipt key is replaced for the whole fleet, and every stream still verifies', async () => {
  const first = await Machine.start(shared.withLogs.gate);
  const second = await first.add('second');
  await dieBeforeAdvancing(await first.add('gone'));
  assert.ok((await first.run('postgres', 'takeover', 'gone', '--yes')).setAside.length > 0);
  await second.using(async (gate) => {
    await pay(gate);
    await commitOutcomes(gate);
    const { file, publicKey } = await first.run('keygen', '--service', 'receipt');
    cpSync(file, join(second.keysFolder, basename(file)));
    await first.run('rotate', 'receipt', '--public-key', publicKey);
    assert.is((await pay(gate)).status, 'completed');
  });
  assert.equal(second.trust, first.trust);
  assert.is((await second.run('verify')).complete, true);
});

postgresTest("a release under another root than the project's is refused", async () => {
  const machine = await Machine.start(shared.withLogs.gate);
  machine.write('.forewrit/trust.json', JSON.stringify({ ...machine.trust, root: 'ab'.repeat(32) }));
  assert.match((await rejection(machine.open())).message, 'under another root');
});

postgresTest('logs and cases in the database are replayed, exported and, by the owner, pruned', async () => {
  const machine = await Machine.start(shared.withLogs.gate, `${POLICY}log: { segment: 1KiB }\n`);
  await machine.using(async (gate) => {
    for (const amount of [1, 2, 9999]) await pay(gate, amount);
  });
  assert.match(machine.must('replay').stdout, /\b3\b/);
  machine.must('export', 'audit');
  assert.is(machine.cli('verify', 'audit', '--json').json.intact, true);
  assert.is(errorOf(machine, 'prune', '--keep', '1'), 'OWNER-NEEDED');
  useUrl(machine, shared.withLogs.owner);
  await machine.run('prune', '--keep', '1');
  const { json } = machine.must('verify', '--json');
  assert.ok(json.complete && json.stores[0].pruned > 0);
});

test.run();
