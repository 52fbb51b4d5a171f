import { ForewritError } from '../../portable/errors.js';
import { checkProof, makeProof } from '../../portable/proof.js';
import type { Trust } from '../../portable/trust.js';
import { readChunks } from '../files/source.js';
import type { Ledger } from '../rows/ledger.js';

/** The text of a proof of exactly this row's receipt. It discloses no case: the viewer never has one. */
export async function exportProof(trust: Trust, ledger: Ledger, row: number): Promise<string> {
  const { source, seq, digest, runStart } = ledger.place(row);
  const proof = await makeProof(trust, readChunks(source, runStart), seq);
  const verdict = await checkProof(trust, proof);
  if (verdict.valid && verdict.id === digest) return proof;
  throw new ForewritError('FILE-CHANGED', `${source.path} has changed since it was verified. Verify it again`);
}
