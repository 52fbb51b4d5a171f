import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Lines } from '../../dist/hosts/node/mcp/lines.js';
import { seeded } from '../support/random.js';

test('however the bytes are cut, a line comes whole or gives its own id (seed 11)', () => {
  const random = seeded(11);
  const noise = () =>
    Array.from({ length: random.below(30) }, () => random.pick(['"', '\\', '{', ']', '😀', '"id":9,'])).join('');
  for (let round = 0; round < 500; round++) {
    const messages = Array.from({ length: 4 }, () => {
      const [id, result] = [random.chance(0.5) ? noise() : random.below(5), { id: 'inner', list: [[noise()], {}] }];
      return random.chance(0.5) ? { id, result } : { result, id };
    });
    const texts = messages.map((message) => JSON.stringify(message));
    const limit = Buffer.byteLength(texts[0]) - random.below(2);
    const seen = [];
    const lines = new Lines(limit, {
      line: (bytes) => seen.push(String(bytes)),
      tooLong: (outline) => seen.push(outline),
    });
    const bytes = Buffer.from(`${texts.join('\n')}\n`);
    for (let at = 0, size = 0; at < bytes.length; at += size) {
      size = 1 + random.below(60);
      lines.push(bytes.subarray(at, at + size));
    }
    assert.equal(
      seen,
      texts.map((text, index) => (Buffer.byteLength(text) > limit ? { ...messages[index], result: {} } : text)),
    );
  }
});

test.run();
