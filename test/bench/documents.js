import { seeded } from '../support/random.js';

const WORDS = {
  ascii: ['refund', 'parcel', 'late', 'order', 'the', 'was'],
  'non-ASCII': ['返金', '荷物', 'опоздал', 'größe', 'é', '📦'],
};

export const SIZES = { '100 B': 100, '10 KB': 10_000, '8 MiB': (8 << 20) - 4096 };

export const KINDS = ['ascii', 'floats', 'non-ASCII'];

/** A list of records whose JSON has about this many bytes, with keys out of order. */
export function documentOf(kind, bytes) {
  const random = seeded(bytes);
  const float = () => (random.uint32() / 2 ** 32 + random.uint32()) * 10 ** (random.below(12) - 10);
  const text = () => Array.from({ length: 3 + random.below(4) }, () => random.pick(WORDS[kind])).join(' ');
  const records = [];
  for (let size = 0; size < bytes - 60; size += Buffer.byteLength(JSON.stringify(records.at(-1))) + 1) {
    records.push(
      kind === 'floats'
        ? { y: float(), x: float(), z: float(), w: float() }
        : { title: text(), id: records.length, body: text() },
    );
  }
  const missing = bytes - Buffer.byteLength(JSON.stringify(records));
  if (missing > 0) records.at(-1).tag = 'x'.repeat(Math.max(0, missing - ',"tag":""'.length));
  return records;
}
