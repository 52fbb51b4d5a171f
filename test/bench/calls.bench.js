// Durable calls through the public API with default settings, against what a team would write itself.
import { createHash, generateKeyPairSync, sign } from 'node:crypto';
import { closeSync, fdatasyncSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import canonicalize from 'canonicalize';
import { BOT, freshFolder, Project } from '../support/project.js';
import { rateOf, sideBySide } from './measure.js';

/** With these arguments the plain receipt is 1 KB. Ours are the same. */
export const argsOf = (n) => ({ amount: n % 1000, to: `acct-${n}`, note: NOTE });
const NOTE = 'Refund for a parcel that arrived late. '.repeat(18);

/** Canonical JSON, a SHA-256 chain, one signature, append and fdatasync: one call at a time, with no trip to a thread. */
function plainLog() {
  const { privateKey } = generateKeyPairSync('ed25519');
  const file = openSync(join(freshFolder(), 'plain.jsonl'), 'a');
  let prev = '0'.repeat(64);
  const call = (seq) => {
    const receipt = {
      seq,
      prev,
      time: Date.now(),
      agent: 'bot',
      operation: 'pay',
      verdict: 'allow',
      args: argsOf(seq),
    };
    const text = canonicalize(receipt);
    prev = createHash('sha256').update(text).digest('hex');
    const signature = sign(null, Buffer.from(text), privateKey).toString('hex');
    writeSync(file, `{"receipt":${text},"signature":"${signature}"}\n`);
    fdatasyncSync(file);
  };
  return { call, close: () => closeSync(file) };
}

export async function benchGate(project) {
  const gate = await project.open({ handlers: { pay: async ({ amount }) => ({ refunded: amount }) } });
  const call = async (n) => {
    const { status, reason } = await gate.call('pay', argsOf(n), BOT);
    if (status !== 'completed') throw new Error(`a call was ${status}: ${reason}`);
  };
  return { call, close: () => gate.close() };
}

export async function run() {
  const plain = plainLog();
  const gate = await benchGate(Project.create());
  await rateOf(gate.call, 1000, 256);
  await rateOf(gate.call, 1500);
  const [yardstick, shared, single] = await sideBySide(
    7,
    () => rateOf(plain.call, 600),
    () => rateOf(gate.call, 1000, 256),
    () => rateOf(gate.call, 1000),
  );
  plain.close();
  await gate.close();
  const row = (work, ours, target) => ({ work, ours, yardstick, unit: 'calls/s', ratio: ours / yardstick, target });
  return [
    row('Durable calls, 256 in flight, against plain', shared, 10),
    row('Durable calls, one at a time, against plain', single, 0.33),
  ];
}
