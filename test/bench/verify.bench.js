// What `forewrit verify` runs, on logs that a real gate wrote, against a reader that a team would write itself.
import { createHash, generateKeyPairSync, sign, verify } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import canonicalize from 'canonicalize';
import { verifyFiles } from '../../dist/hosts/node/verifying/verify-files.js';
import { freshFolder, Project } from '../support/project.js';
import { sideBySide } from './measure.js';
import { argsOf, benchGate } from './workload.js';

const PLAIN_RECEIPTS = 3000;
const digest = (text) => createHash('sha256').update(text).digest('hex');

async function rate(work) {
  const started = performance.now();
  return ((await work()) / (performance.now() - started)) * 1000;
}

/** Parses, canonicalizes, hashes and verifies each 1 KB line, on one thread. */
function plainReader() {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const path = join(freshFolder(), 'plain.jsonl');
  let last = '';
  const lines = Array.from({ length: PLAIN_RECEIPTS }, (_, seq) => {
    const receipt = { seq, prev: last, time: Date.now(), agent: 'bot', operation: 'pay', verdict: 'allow' };
    const text = canonicalize({ ...receipt, args: argsOf(seq) });
    last = digest(text);
    return `{"receipt":${text},"signature":"${sign(null, Buffer.from(text), privateKey).toString('hex')}"}`;
  });
  writeFileSync(path, lines.join('\n'));
  return () => {
    let prev = '';
    for (const line of readFileSync(path, 'utf8').split('\n')) {
      const { receipt, signature } = JSON.parse(line);
      const text = canonicalize(receipt);
      if (receipt.prev !== prev || !verify(null, Buffer.from(text), publicKey, Buffer.from(signature, 'hex')))
        throw new Error('the plain log does not verify');
      prev = digest(text);
    }
    return PLAIN_RECEIPTS;
  };
}

/** The calls are denied, since an allow's outcome would be one more receipt under the next seal. */
async function logOf(receiptsPerSeal, milliseconds) {
  const project = Project.create();
  const gate = await benchGate(project, (n) => ({ amount: 9000, to: `acct-${n}` }), 'denied');
  for (const end = performance.now() + milliseconds; performance.now() < end;)
    await Promise.all(Array.from({ length: receiptsPerSeal }, (_, n) => gate.call(n)));
  await gate.close();
  return async (quick) => {
    const { complete, receipts, seals } = await verifyFiles({ paths: [], dir: project.dir, quick });
    if (!complete || Math.round(receipts / seals) !== receiptsPerSeal)
      throw new Error(`the log is not as planned: ${receipts} receipts, ${seals} seals`);
    return receipts;
  };
}

export async function run() {
  const plain = plainReader();
  const shared = await logOf(64, 7000);
  const single = await logOf(1, 9000);
  const [yardstick, ...ours] = await sideBySide(
    5,
    () => rate(plain),
    () => rate(() => shared(false)),
    () => rate(() => single(false)),
    () => rate(() => single(true)),
  );
  const works = [
    ['verify, 64 receipts a seal, against plain', 20],
    ['verify, 1 receipt a seal, against plain', 1.8],
    ['verify --quick, 1 receipt a seal, against plain', 12],
  ];
  return works.map(([work, target], at) => {
    return { work, ours: ours[at], yardstick, unit: 'receipts/s', ratio: ours[at] / yardstick, target };
  });
}
