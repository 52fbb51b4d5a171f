// Three gate processes under load, each on a machine of its own, with their logs in files and one database.
import { existsSync, readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Reason } from '../dist/hosts/node/index.js';
import { Machine } from './support/fleet.js';
import { PASSWORD, withPostgres } from './support/postgres.js';
import { eventually } from './support/project.js';

const [postgresTest, shared] = withPostgres(test);
let machines = [];
let gates = [];

const everyGate = (action, ...args) => Promise.all(gates.map((gate) => gate.ask(action, ...args)));
const effectCounts = async () => (await everyGate('report')).map(({ effects }) => effects.length);

async function allAreWorking() {
  const before = await effectCounts();
  await eventually(async () => (await effectCounts()).every((count, index) => count > before[index]), 60_000);
}

function assertEveryEffectHasItsReceipt(machine, effects) {
  const allows = machine.receipts().filter(({ event }) => event === 'allow');
  const ids = new Set(machine.receiptIds());
  assert.ok(effects.length > 0 && allows.length >= effects.length);
  assert.is(new Set(effects.map(({ receiptId }) => receiptId)).size, effects.length);
  for (const { receiptId } of effects) assert.ok(ids.has(receiptId), receiptId);
}

test.after(() => Promise.all(gates.map((gate) => gate.end())));

postgresTest('each replica writes a stream of its own', async () => {
  const first = Machine.found(shared.withFiles.gate);
  machines = [first, first.replica('second'), first.replica('third')];
  gates = await Promise.all(machines.map((machine) => machine.spawn()));
  await everyGate('load');
  await allAreWorking();
  const listed = first.must('postgres', 'replicas', '--json').json;
  assert.equal(
    listed.map(({ replica, stream }) => [replica, `${stream}/primary`]),
    ['first', 'second', 'third'].map((name, index) => [name, machines[index].receipts()[0].store]),
  );
});

postgresTest('a request that waits on one replica is approved on another, and runs once among all', async () => {
  const { status, requestId } = await gates[1].ask('pay', 2000);
  assert.is(status, 'pending');
  machines[0].must('approve', requestId, '--yes');
  const results = (await Promise.all([1, 2, 3].map(() => everyGate('pay', 2000)))).flat();
  assert.equal(results.map(({ status }) => status).sort(), ['completed', ...Array(8).fill('pending')]);
  const effects = (await everyGate('report')).flatMap((report) => report.effects);
  assert.is(effects.filter(({ amount }) => amount === 2000).length, 1);
});

postgresTest('without PostgreSQL calls are denied, and when it is back they run again by themselves', async () => {
  await shared.server.crash();
  // The gates' deadline is a minute, and `eventually` waits a third of that: these denials did not wait for it.
  let results;
  everyGate('pay', 1).then((answers) => {
    results = answers;
  });
  for (const { status } of await eventually(() => results)) assert.is(status, 'denied');
  const down = await everyGate('report');
  for (const { health } of down) assert.not(health.ready);
  assert.not.match(JSON.stringify(down), PASSWORD.slice(-9));
  await everyGate('pay', 1);
  assert.equal(
    await effectCounts(),
    down.map(({ effects }) => effects.length),
  );
  await shared.server.start();
  await allAreWorking();
});

postgresTest('an owner that was paused before step 5 runs nothing when it wakes after a takeover', async () => {
  const [old, oldGate] = [machines[2], gates[2]];
  await oldGate.ask('rest');
  const before = (await oldGate.ask('report')).effects;
  await oldGate.ask('pauseBeforeAdvance', old.path('paused'));
  const pausedCall = oldGate.ask('pay', 777);
  await eventually(() => existsSync(old.path('paused')));
  assert.is(old.receipts().at(-1).event, 'allow');

  const heir = machines[0].blank(old.dir);
  const workerOf = () => heir.must('postgres', 'replicas', '--json').json.at(-1).worker;
  const worker = workerOf();
  assert.is(heir.must('postgres', 'takeover', 'third', '--json').json.closed, false);
  assert.ok(workerOf() > worker);
  const files = () => [...old.files(), ...old.files('fallback')].map((file) => readFileSync(file, 'utf8'));
  const taken = files();

  oldGate.signal('SIGCONT');
  assert.is((await pausedCall).status, 'denied');
  assert.is((await oldGate.ask('pay', 1)).status, 'denied');
  const { effects, health } = await oldGate.ask('report');
  assert.equal(effects, before);
  assert.match(health.advice, 'has been taken over');
  assert.equal(files(), taken);
  assertEveryEffectHasItsReceipt(old, effects);

  await oldGate.end();
  [machines[2], gates[2]] = [heir, await heir.spawn()];
  await gates[2].ask('load');
  await allAreWorking();
});

postgresTest('a revocation stops every replica by its next commit', async () => {
  machines[0].must('revoke', 'lease', 'support');
  for (const { reason } of await everyGate('pay', 1)) assert.is(reason, Reason.LEASE_REVOKED);
  const counts = await effectCounts();
  await everyGate('pay', 1);
  await everyGate('rest');
  assert.equal(await effectCounts(), counts);
});

postgresTest('every effect has its receipt, and verify covers the fleet and notices a missing stream', async () => {
  const reports = await everyGate('report');
  await everyGate('close');
  for (const [index, { effects }] of reports.entries()) assertEveryEffectHasItsReceipt(machines[index], effects);
  const [first, second, third] = machines;
  first.gather(second);
  const partial = first.cli('verify', '--json');
  assert.equal([partial.status, partial.json.complete], [3, false]);
  assert.ok(partial.json.absent.includes(third.receipts()[0].store));
  first.gather(third);
  assert.is(first.must('verify', '--json').json.complete, true);
});

test.run();
