// The schema, what the gate's role can and cannot do in it, and which connections are refused.
import { randomBytes } from 'node:crypto';
import { inspect } from 'node:util';
import pg from 'pg';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { sha256Hex } from '../dist/hosts/node/digest.js';
import { advanced, newStream } from '../dist/hosts/node/evidence/state.js';
import { leavesMachine } from '../dist/hosts/node/postgres/address.js';
import { postgresProviders, setUpPostgres } from '../dist/hosts/node/postgres/index.js';
import { bytesOf, digest, textOf } from './contracts/harness.js';
import { FIRST_STATE } from './contracts/state.js';
import { Machine } from './support/fleet.js';
import { PASSWORD, query, withPostgres } from './support/postgres.js';
import { BOT, eventually, freshFolder } from './support/project.js';
import { seeded } from './support/random.js';
import { rejection } from './support/rejection.js';

const [postgresTest, shared] = withPostgres(test);
const HOUR_MS = 3_600_000;
const STREAM = FIRST_STATE.stream.id;
const opened = [];

test.after.each(() => Promise.all(opened.splice(0).map((providers) => providers.close())));

async function open(url = shared.withLogs.gate, deployment = randomBytes(16).toString('hex'), replica = 'first') {
  const providers = await postgresProviders({
    url,
    deployment,
    replica,
    dir: freshFolder(),
    stateDir: freshFolder(),
    deadlineMs: 30_000,
  });
  opened.push(providers);
  return { ...providers, deployment };
}

const codeOf = async (promise) => (await rejection(promise)).code;
const tailOf = (size) => ({ size, seal: digest('b'), segment: 1, offset: 4 * size });
const changed = (state, change) => ({ ...state, stream: { ...state.stream, ...change } });
const withFloor = (state, kind, generation) => ({
  ...state,
  authority: sha256Hex(kind + generation),
  floors: { ...state.floors, [kind]: { generation, digest: digest('e') } },
});

async function advance({ state }, change) {
  const from = await state.read();
  return state.advance(from, change(from));
}

/** Two replicas of one deployment. */
async function pair() {
  const one = await open();
  await one.state.create(FIRST_STATE);
  const other = await open(undefined, one.deployment, 'second');
  await other.state.create({ ...FIRST_STATE, stream: newStream('0001bbbbbbbbbbbb') });
  return [one, other];
}

postgresTest('one command makes the schema, can be repeated, and refuses a role that is not fit', async () => {
  const urls = await shared.server.emptyDatabase();
  assert.is(await codeOf(open(urls.gate)), 'SCHEMA-MISSING');
  assert.is(await codeOf(setUpPostgres(urls.owner, { gateRole: 'nobody"; --' })), 'ROLE-MISSING');
  for (const gateRole of ['owner', 'super'])
    assert.is(await codeOf(setUpPostgres(urls.owner, { gateRole })), 'ROLE-TOO-STRONG');
  const strong = ['createrole', 'in role pg_write_all_data', 'noinherit in role pg_write_server_files', 'in role team'];
  await shared.server.asSuperuser('create role team');
  await query(urls.owner, 'alter default privileges grant execute on functions to team');
  for (const [index, rights] of strong.entries()) {
    await shared.server.asSuperuser(`create role strong${index} ${rights}`);
    assert.is(await codeOf(setUpPostgres(urls.owner, { gateRole: `strong${index}` })), 'ROLE-TOO-STRONG', rights);
  }
  await query(urls.owner, 'alter default privileges grant all on tables to gate');
  const { json } = new Machine(urls.owner).must('postgres', 'setup', '--gate-role', 'gate', '--logs', '--json');
  assert.equal(json, { version: 1, created: true, logs: true, gateRole: 'gate' });
  assert.equal(await setUpPostgres(urls.owner), { version: 1, created: false, logs: true });
  assert.is(await codeOf(setUpPostgres(urls.gate, { logs: false })), 'OWNER-NEEDED');
  assert.is(await codeOf(query(urls.gate, 'delete from forewrit.nonces')), '42501');
  await query(urls.owner, 'update forewrit.setup set version = 2');
  assert.is(await codeOf(open(urls.gate)), 'SCHEMA-VERSION');
});

postgresTest("the gate's role can change no table, and can call no routine that skips the checks", async () => {
  const { gate } = shared.withLogs;
  const rights = await query(
    gate,
    `select relname, has_table_privilege(oid, 'insert, update, delete, truncate, trigger, references') as writes
     from pg_class where relnamespace = 'forewrit'::regnamespace and relkind = 'r'`,
  );
  assert.ok(rights.length >= 9);
  assert.equal(
    rights.filter(({ writes }) => writes),
    [],
  );
  for (const statement of [
    `update forewrit.streams set highest = 0`,
    `delete from forewrit.nonces`,
    `update forewrit.chunks set bytes = ''`,
    `select forewrit.end_stream('', '', 'open')`,
    `create table forewrit.mine ()`,
  ])
    assert.is(await codeOf(query(gate, statement)), '42501', statement);
});

postgresTest("the gate's role cannot lower a counter or a floor", async () => {
  const providers = await open();
  await providers.state.create(changed(withFloor(FIRST_STATE, 'revocation', 3), { worker: 2, recovery: 2 }));
  await advance(providers, (state) => changed(state, { primary: tailOf(5), fallback: tailOf(5) }));
  const before = await providers.state.read();
  for (const change of [
    (state) => changed(state, { worker: 1 }),
    (state) => changed(state, { recovery: 1 }),
    (state) => changed(state, { primary: tailOf(4) }),
    (state) => changed(state, { fallback: tailOf(4) }),
    (state) => changed(state, { primary: { ...tailOf(5), seal: digest('c') } }),
    (state) => changed(state, { primary: { ...tailOf(6), offset: 1 } }),
    (state) => changed(state, { primary: undefined }),
    (state) => withFloor(state, 'revocation', 2),
    (state) => withFloor(state, 'policy', 1),
    (state) => ({ ...state, authority: digest('f') }),
    (state) => ({ ...state, floors: {} }),
  ])
    assert.is(await codeOf(advance(providers, change)), 'STATE-BACKWARD', String(change));
  assert.equal(await providers.state.read(), before);
});

postgresTest("a nonce lapses only when the server's clock has passed it too", async () => {
  const { nonces } = await open();
  const now = Date.now();
  assert.ok(await nonces.claim(['live'], now + HOUR_MS, now));
  assert.ok(await nonces.claim(['lapsed'], now - HOUR_MS, now - 2 * HOUR_MS));
  assert.not(await nonces.claim(['live'], now + 9 * HOUR_MS, now + 8 * HOUR_MS));
  assert.ok(await nonces.claim(['lapsed'], now + HOUR_MS, now));
});

postgresTest(
  "the gate's role cannot change or remove a committed entry or a release; the owner can prune",
  async () => {
    const [one, other] = await pair();
    const log = one.log(STREAM, 'primary');
    await log.append(1, 0, bytesOf('one\ntwo\n'));
    await advance(one, (state) => changed(state, { primary: tailOf(1) }));
    for (const size of [0, 3]) assert.is(await codeOf(log.cut(1, size)), 'OWNER-NEEDED');
    assert.is(await codeOf(log.rewrite(1, 0, bytesOf('ONE\n'))), 'LOG-NOT-WRITTEN');
    assert.is(await codeOf(log.append(1, 0, bytesOf('ONE\n'))), 'LOG-NOT-WRITTEN');
    assert.is(await codeOf(other.log(STREAM, 'primary').append(1, 8, bytesOf('x'))), 'STREAM-NOT-OURS');
    assert.is(await codeOf(other.log(STREAM, 'primary').cut(1, 4)), 'STREAM-NOT-OURS');
    await one.cases.remove('');
    await log.cut(1, 4);
    assert.is(textOf(await log.read(1, 0, 100)), 'one\n');

    const name = `${STREAM}-1-${digest('a')}.torn`;
    await one.salvage.put(name, bytesOf('kept'));
    await one.salvage.put(name, bytesOf('changed'));
    assert.is(await codeOf(one.salvage.remove(name)), 'OWNER-NEEDED');
    assert.is(textOf(await one.salvage.get(name)), 'kept');
    await one.artifacts.put(`${digest('a')}.json`, bytesOf('{"trust":{}}'));
    await one.artifacts.put(`${digest('a')}.json`, bytesOf('{}'));
    assert.is(textOf(await one.artifacts.get(`${digest('a')}.json`)), '{"trust":{}}');

    await (await open(shared.withLogs.owner, one.deployment)).log(STREAM, 'primary').cut(1, 0);
    assert.equal(await log.segments(), []);
  },
);

postgresTest('replicas share floors and the latest time, and nothing of their streams', async () => {
  const [one, other] = await pair();
  const stale = await other.state.read();
  const time = { epoch: 0, highest: FIRST_STATE.time.highest + 9 };
  await advance(one, (state) => ({ ...withFloor(changed(state, { primary: tailOf(1) }), 'revocation', 2), time }));
  await one.latch.set('outage', 0);
  assert.not(await other.state.advance(stale, withFloor(stale, 'policy', 2)));
  assert.equal(await other.state.read(), { ...(await one.state.read()), time, stream: stale.stream });
  assert.is((await other.latch.read()).cause, null);
  assert.is((await other.state.streams()).length, 2);
});

postgresTest('a key is retired only at heads that stand, and nothing that it sealed later is advanced to', async () => {
  const [one, other] = await pair();
  const retire = (state) => changed(state, { retiring: true });
  await one.state.streams();
  await advance(other, (state) => changed(state, { primary: tailOf(1) }));
  assert.is(await codeOf(advance(one, retire)), 'FLEET-BUSY');

  const underOldKey = await other.state.read();
  const grown = changed(underOldKey, { primary: tailOf(2) });
  await one.state.streams();
  assert.ok(await advance(one, retire));
  assert.not(await other.state.advance(underOldKey, grown));
  await other.state.read();
  assert.throws(() => other.state.secure(), /is retiring a receipt key/);
  assert.ok(await advance(one, (state) => withFloor(changed(state, { retiring: false }), 'signer-authorization', 2)));
  assert.not(await other.state.advance(underOldKey, grown));
  assert.ok(await advance(other, (state) => changed(state, { primary: tailOf(2) })));
});

postgresTest('over random advances from fresh and stale views, it stores what the local provider would', async () => {
  const random = seeded(7);
  const { state } = await open();
  await state.create(FIRST_STATE);
  const seen = [FIRST_STATE];
  for (let step = 1; step <= 120; step++) {
    const from = random.chance(0.6) ? seen.at(-1) : random.pick(seen.slice(-4));
    const time = { epoch: from.time.epoch + Number(random.chance(0.1)), highest: random.below(1000) };
    const grown = random.chance(0.5) ? changed(from, { [random.pick(['primary', 'fallback'])]: tailOf(step) }) : from;
    const to = { ...(random.chance(0.3) ? withFloor(grown, 'policy', step + 1) : grown), time };
    const expected = advanced(seen.at(-1), from, to);
    assert.is(await state.advance(from, to), expected !== null, `step ${step}`);
    if (expected) seen.push(expected);
    assert.equal(await state.read(), seen.at(-1));
  }
});

postgresTest('any range of a log that was appended and cut at random reads as the bytes that it holds', async () => {
  const random = seeded(11);
  const log = (await open()).log(STREAM, 'primary');
  let held = Buffer.alloc(0);
  for (let step = 0; step < 80; step++) {
    const [size, added] = [1 + random.below(held.length || 1), random.bytes(1 + random.below(4000))];
    const cuts = held.length > 0 && random.chance(0.15);
    await (cuts ? log.cut(1, size) : log.append(1, held.length, added));
    held = cuts ? held.subarray(0, size) : Buffer.concat([held, added]);
    const [offset, length] = [random.below(held.length + 5), random.below(9000)];
    assert.is(Buffer.compare(await log.read(1, offset, length), held.subarray(offset, offset + length)), 0);
  }
});

postgresTest('a connection whose commits are not durable is refused, even once it is open', async () => {
  const { server, withLogs } = shared;
  assert.is(await codeOf(open(`${withLogs.gate}?options=-c%20synchronous_commit%3Doff`)), 'POSTGRES-NOT-DURABLE');
  const serializable = `${withLogs.gate}?options=-c%20default_transaction_isolation%3Dserializable`;
  assert.is(await codeOf(open(serializable)), 'POSTGRES-ISOLATION');
  await query(withLogs.owner, 'alter table forewrit.nonces set unlogged');
  assert.is(await codeOf(open()), 'POSTGRES-NOT-DURABLE');
  await query(withLogs.owner, 'alter table forewrit.nonces set logged');

  const providers = await open();
  await providers.state.create(FIRST_STATE);
  const setFsync = async (value) => {
    await server.asSuperuser(`alter system set fsync = ${value}`);
    await server.asSuperuser('select pg_reload_conf()');
    await eventually(async () => (await server.asSuperuser('show fsync'))[0].fsync === value);
  };
  await setFsync('off');
  try {
    assert.is(await codeOf(providers.state.fence()), 'POSTGRES-NOT-DURABLE');
    assert.match((await rejection(open())).message, 'fsync is off');
  } finally {
    await setFsync('on');
  }
});

postgresTest('no error shows the password, however the URL is wrong', async () => {
  const { gate, name } = shared.withLogs;
  const encoded = encodeURIComponent(PASSWORD);
  for (const [url, code] of [
    [gate.replace(encoded, `${encoded}x`), 'POSTGRES-FAILED'],
    [gate.replace(name, 'absent'), 'POSTGRES-FAILED'],
    [gate.replace('gate', encoded), 'POSTGRES-FAILED'],
    [gate.replace(encoded, PASSWORD), 'POSTGRES-URL-INVALID'],
    [gate.replace(encoded, '1/swordfish'), 'POSTGRES-URL-INVALID'],
    [gate.replace(encoded, 'swordfish%'), 'POSTGRES-URL-INVALID'],
    [gate.replace('postgres', 'mysql'), 'POSTGRES-URL-INVALID'],
    ['password=swordfish', 'POSTGRES-URL-INVALID'],
  ]) {
    const error = await rejection(open(url));
    assert.is(error.code, code, url);
    assert.not.match(inspect(error, { showHidden: true, depth: 9 }), 'swordfish');
  }
  const { status, stdout, stderr } = new Machine().cli('postgres', 'setup', gate, '--json');
  assert.is(status, 2);
  assert.not.match(stdout + stderr, 'swordfish');
});

postgresTest('a commit takes as many statements as docs/fleet.md says, however many calls it has', async () => {
  const { query: send } = pg.Client.prototype;
  let sent = [];
  pg.Client.prototype.query = function (config, ...rest) {
    sent.push(config.text);
    return send.call(this, config, ...rest);
  };
  // The gate's own polling can add to a round, so it goes on until one has no more. A denial owes no later outcome.
  const assertStatements = async (gate, options, expected) => {
    const counts = await eventually(async () => {
      sent = [];
      const deny = (_, index) => gate.call('pay', { amount: 9999, to: 'shop' }, options(index));
      await Promise.all(Array.from({ length: 20 }, deny));
      const writes = sent.filter((text) => text.startsWith('select forewrit.')).length;
      return sent.length <= expected[0] + expected[1] && [sent.length - writes, writes];
    });
    assert.equal(counts, expected);
  };
  try {
    await Machine.found(shared.withFiles.gate).using(async (gate) => {
      await assertStatements(gate, () => BOT, [2, 1]);
      await assertStatements(gate, (index) => ({ ...BOT, session: `chat ${index}` }), [3, 1]);
    });
    await Machine.found(shared.withLogs.gate).using((gate) => assertStatements(gate, () => BOT, [8, 3]));
  } finally {
    pg.Client.prototype.query = send;
  }
});

test('only a server at another address counts as being elsewhere', () => {
  for (const [remoteAddress, localAddress, expected] of [
    ['192.0.2.7', '192.0.2.8', true],
    ['2001:db8::7', '2001:db8::8', true],
    ['192.0.2.7', '192.0.2.7', false],
    ['127.0.0.2', '127.0.0.1', false],
    ['::1', '::1', false],
    [undefined, undefined, false],
  ])
    assert.is(leavesMachine({ remoteAddress, localAddress }), expected, remoteAddress);
});

test.run();
