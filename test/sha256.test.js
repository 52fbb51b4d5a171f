import { createHash } from 'node:crypto';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { coreModule } from '../dist/hosts/node/core-module.js';
import { Core } from '../dist/hosts/portable/core.js';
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

test.run();
