import { createHash } from 'node:crypto';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwawayAuthority } from '../dist/hosts/node/admin/throwaway.js';
import { coreModule } from '../dist/hosts/node/core-module.js';
import { compilePolicy } from '../dist/hosts/node/policy/compile.js';
import { Core } from '../dist/hosts/portable/core.js';
import { emptyHead } from '../dist/hosts/portable/formats.js';
import { POLICY } from './support/project.js';
import { seeded } from './support/random.js';

const core = new Core(coreModule());
const random = seeded(256);
const ours = (bytes) => Buffer.from(core.run('sha256', bytes)[0]).toString('hex');
const reference = (bytes) => createHash('sha256').update(bytes).digest('hex');

test('agrees with node:crypto on every length to 300, whatever follows the message in memory', () => {
  for (let length = 0; length <= 300; length++) {
    core.run('sha256', new Uint8Array(400).fill(0xff));
    const message = random.bytes(length);
    assert.is(ours(message), reference(message), `length ${length}`);
  }
});

test('agrees with node:crypto on large messages', () => {
  for (const length of [8191, 8192, 65_535, 65_536, 2 ** 21 + 55, 2 ** 23 + 56]) {
    const message = Buffer.alloc(length, random.bytes(1021));
    assert.is(ours(message), reference(message), `length ${length}`);
  }
});

test('the digests of a commit, which are taken four at a time, agree for every length and in any company', async () => {
  const { authority, signers } = await throwawayAuthority(compilePolicy(POLICY, { file: 'policy', now: 0 }), 0);
  const context = {
    head: emptyHead(authority.summary.deployment, `${'0'.repeat(16)}/primary`),
    moment: { clock: 1, epoch: 0, highest: 0, mode: 'normal', recovery: 0 },
    seed: 'a'.repeat(32),
    signer: signers.receipt.publicKey,
  };
  for (let length = 0; length <= 300; length++) {
    // An empty line stands for arguments that could not be read.
    const other = () =>
      random.chance(0.1) ? '' : `"${'x'.repeat(random.below(random.pick([2 * length + 1, 2000])))}"`;
    const texts = [`"${'x'.repeat(length)}"`, ...Array.from({ length: random.below(9) }, other)];
    const request = () =>
      JSON.stringify({ agent: 'bot', operation: 'read', purpose: 'p'.repeat(1 + random.below(128)) });
    const calls = texts.map((text) => `${request()}\n${text}\n`);
    const [, , lines, cases] = authority.core
      .run('commit', `${JSON.stringify(context)}\n`, ...calls)
      .map((section) => Buffer.from(section).toString().split('\n'));
    for (const [seq, text] of texts.entries()) {
      const { argsDigest, salt } = JSON.parse(cases[seq]);
      assert.equal(
        [argsDigest, salt, JSON.parse(lines[seq + 1]).case],
        [text === '' ? undefined : reference(text), reference(context.seed + seq).slice(0, 32), reference(cases[seq])],
      );
    }
  }
});

test.run();
