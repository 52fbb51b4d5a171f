// The two sides of the benchmarks of durable calls.
import { createHash, generateKeyPairSync, sign } from 'node:crypto';
import { closeSync, fdatasyncSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import canonicalize from 'canonicalize';
import { BOT, freshFolder } from '../support/project.js';

/** With these arguments the plain receipt is 1 KB. Ours are the same. */
export const argsOf = (n) => ({ amount: n % 1000, to: `acct-${n}`, note: NOTE });
const NOTE = 'Refund for a parcel that arrived late. '.repeat(18);

/** Canonical JSON, a SHA-256 chain, one signature, append and fdatasync: one call at a time, with no trip to a thread. */
export function plainLog(argumentsOf = argsOf) {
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
      args: argumentsOf(seq),
    };
    const text = canonicalize(receipt);
    prev = createHash('sha256').update(text).digest('hex');
    const signature = sign(null, Buffer.from(text), privateKey).toString('hex');
    writeSync(file, `{"receipt":${text},"signature":"${signature}"}\n`);
    fdatasyncSync(file);
  };
  return { call, close: () => closeSync(file) };
}

export async function benchGate(project, argumentsOf = argsOf, expected = 'completed') {
  const gate = await project.open({ handlers: { pay: async ({ amount }) => ({ refunded: amount }) } });
  const call = async (n) => {
    const { status, reason } = await gate.call('pay', argumentsOf(n), BOT);
    if (status !== expected) throw new Error(`a call was ${status}: ${reason}`);
  };
  return { call, close: () => gate.close() };
}
