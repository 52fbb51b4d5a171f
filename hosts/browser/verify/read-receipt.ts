import { parseUtf8, toHex } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import type { Receipt } from '../../portable/formats.js';
import type { Trust } from '../../portable/trust.js';
import { readRange } from '../files/source.js';
import type { Ledger } from '../rows/ledger.js';

const LEAF_PREFIX = Uint8Array.of(0);

/** Reads a row's line from its file again. Throws unless it is still the line that was verified. */
export async function readReceipt(trust: Trust, ledger: Ledger, row: number): Promise<Receipt> {
  const { source, digest } = ledger.place(row);
  const offset = ledger.columns.offset[row] as number;
  const line = await readRange(source, offset, offset + (ledger.columns.length[row] as number));
  if (toHex(trust.core.run('sha256', LEAF_PREFIX, line)[0]) === digest) return parseUtf8(line);
  throw new ForewritError('FILE-CHANGED', `${source.path} has changed since it was verified. Verify it again`);
}
