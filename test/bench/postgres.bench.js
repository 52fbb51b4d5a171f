// One replica on a PostgreSQL on loopback, against local state; and a signer that takes 20 ms.
import { setTimeout as sleep } from 'node:timers/promises';
import { Machine } from '../support/fleet.js';
import { Postgres } from '../support/postgres.js';
import { rateOf, sideBySide } from './measure.js';
import { benchGate } from './workload.js';

const SIGNER_MS = 20;
const SLOW_SIGNER_RATE = 15_000;

function withSlowSigner(machine) {
  const { publicKey, sign } = machine.signer('receipt');
  const signer = { publicKey, sign: (message) => sleep(SIGNER_MS).then(() => sign(message)) };
  return { open: (options) => machine.open({ ...options, signer }) };
}

export async function run() {
  const server = await Postgres.create();
  const gates = [];
  try {
    const urls = [undefined, (await server.database(false)).gate, (await server.database(true)).gate];
    const machines = urls.map((url) => Machine.found(url));
    for (const machine of [...machines, withSlowSigner(Machine.found(urls[1]))]) gates.push(await benchGate(machine));
    const sides = gates.map((gate, index) => () => rateOf(gate.call, 1000, index < machines.length ? 256 : 1024));
    await sideBySide(1, ...sides);
    const [local, withFiles, withLogs, slowSigner] = await sideBySide(5, ...sides);
    const row = (work, ours, yardstick, target) => ({
      work,
      ours,
      yardstick,
      unit: 'calls/s',
      ratio: ours / yardstick,
      target,
    });
    return [
      row('File log and PostgreSQL state, 256 in flight, against local', withFiles, local, 0.6),
      row('Everything in PostgreSQL, 256 in flight, against local', withLogs, local, 0.3),
      row('A 20 ms signer and PostgreSQL state, 1,024 in flight, against 15,000', slowSigner, SLOW_SIGNER_RATE, 1),
    ];
  } finally {
    for (const gate of gates) await gate.close();
    await server.remove();
  }
}
