// From the bytes of JSON text to canonical bytes, through forewrit/verify.
import theirs from 'canonicalize';
import { canonicalize } from 'forewrit/verify';
import { documentOf, KINDS, SIZES } from './documents.js';
import { rateOf, sideBySide } from './measure.js';

export async function run() {
  const rows = [];
  for (const [label, bytes] of Object.entries(SIZES)) {
    for (const kind of KINDS) {
      const input = Buffer.from(JSON.stringify(documentOf(kind, bytes)));
      const plain = async () => Buffer.from(theirs(JSON.parse(input.toString())));
      if (Buffer.compare(await canonicalize(input), await plain()) !== 0) throw new Error('the two sides differ');
      const rates = await sideBySide(
        5,
        () => rateOf(() => canonicalize(input), 150),
        () => rateOf(plain, 150),
      );
      const [ours, yardstick] = rates.map((rate) => (rate * input.length) / 1e6);
      rows.push({
        work: `canonicalize, ${label} ${kind}, against parse + canonicalize`,
        ours,
        yardstick,
        unit: 'MB/s',
        ratio: ours / yardstick,
        target: 2,
      });
    }
  }
  return rows;
}
