// Signs checkpoints of the heads that both protected state and the verified files have.
import { type Checkpoint, signCheckpoint, verifierKey } from '../../portable/checkpoint.js';
import type { SealedHead } from '../../portable/formats.js';
import type { LogVerdict } from '../../portable/log-verdict.js';
import type { Signer } from '../../portable/signer.js';
import type { Trust } from '../../portable/trust.js';
import { signsReceipts } from '../evidence/commit.js';
import { serviceKeyring } from '../keys/keyring.js';
import { layoutOf } from '../layout.js';

export interface SignedCheckpoint extends Checkpoint {
  text: string;
  verifierKey: string;
}

export const committedHeads = ({ stores }: LogVerdict, known: SealedHead[]): Checkpoint[] =>
  stores.filter((end) => known.some(({ store, seal }) => store === end.store && seal === end.seal));

export function receiptSigner(trust: Trust, dir: string): Signer | undefined {
  const keyring = serviceKeyring(layoutOf(dir, trust.summary.deployment).keys);
  return trust.grants.filter(signsReceipts).map(keyring).find(Boolean);
}

export async function checkpointOf(trust: Trust, signer: Signer, head: Checkpoint): Promise<SignedCheckpoint> {
  const { store, size, root } = head;
  const text = await signCheckpoint(trust, signer, head);
  return { store, size, root, text, verifierKey: verifierKey(trust, store, signer.publicKey) };
}
