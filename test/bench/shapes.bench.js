// Durable calls in other shapes than the headline's. These rows have no target; they are there to show a cliff.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { BOT, POLICY, Project } from '../support/project.js';
import { documentOf, KINDS, SIZES } from './documents.js';
import { microsecondsOf, rateOf, sideBySide } from './measure.js';
import { argsOf, benchGate, plainLog } from './workload.js';

const rowOf = (work, [ours, yardstick], unit = 'calls/s') => ({ work, ours, yardstick, unit, ratio: ours / yardstick });

async function argumentRows() {
  const rows = [];
  for (const [label, bytes] of Object.entries(SIZES)) {
    for (const kind of KINDS) {
      const args = { amount: 1, to: 'a', note: documentOf(kind, bytes) };
      const [gate, plain] = [await benchGate(Project.create(), () => args), plainLog(() => args)];
      rows.push(
        rowOf(
          `One call, ${label} ${kind}, against plain`,
          await sideBySide(
            3,
            () => rateOf(gate.call, 300),
            () => rateOf(plain.call, 300),
          ),
        ),
      );
      plain.close();
      await gate.close();
    }
  }
  return rows;
}

async function leaseRow() {
  const leases = Array.from(
    { length: 4095 },
    (_, n) => `  a${n}: { agents: [bot], subjects: [user-${n}], operations: [pay], expires: 90d }\n`,
  );
  const gates = [
    await Project.create(POLICY.replace('leases:\n', `leases:\n${leases.join('')}`)).open(),
    await Project.create().open(),
  ];
  const sides = gates.map(
    (gate) => () =>
      1e6 /
      microsecondsOf((n) => gate.check('pay', { amount: 1, to: 'a' }, { ...BOT, subject: `user-${n % 4096}` }), 300),
  );
  const row = rowOf('gate.check, one agent with 4,096 leases, against one', await sideBySide(3, ...sides));
  await Promise.all(gates.map((gate) => gate.close()));
  return row;
}

async function loadRows() {
  const project = Project.create();
  const [allowed, denied] = [
    await benchGate(project),
    await benchGate(Project.create(), (n) => ({ ...argsOf(n), amount: 9000 }), 'denied'),
  ];
  const alone = () => rateOf(allowed.call, 1000, 256);
  const rows = [
    rowOf('A flood of denials, against allows', await sideBySide(3, () => rateOf(denied.call, 1000, 256), alone)),
  ];
  const workers = Array.from({ length: 4 }, () =>
    fork(fileURLToPath(new URL('shapes-worker.js', import.meta.url)), [project.dir]),
  );
  const answers = async () =>
    (await Promise.all(workers.map((worker) => once(worker, 'message')))).reduce((sum, [rate]) => sum + rate, 0);
  await answers();
  for (const inFlight of [64, 1]) {
    const together = () => {
      for (const worker of workers) worker.send(inFlight);
      return answers();
    };
    const figures = await sideBySide(3, together, () => rateOf(allowed.call, 1000, 4 * inFlight));
    rows.push(rowOf(`Four processes, ${inFlight} in flight each, against one with ${4 * inFlight}`, figures));
  }
  for (const worker of workers) worker.disconnect();
  await Promise.all([allowed.close(), denied.close(), ...workers.map((worker) => once(worker, 'exit'))]);
  return rows;
}

export async function run() {
  return [...(await argumentRows()), await leaseRow(), ...(await loadRows())];
}
