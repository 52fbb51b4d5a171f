// Signs checkpoints of the heads that both protected state and the verified files have.

import { type Checkpoint, signCheckpoint, verifierKey } from '../../portable/checkpoint.js';
import type { SealedHead } from '../../portable/formats.js';
import type { LogVerdict } from '../../portable/log-verdict.js';
import type { Signer } from '../../portable/signer.js';
import type { Trust } from '../../portable/trust.js';
import { signsReceipts } from '../evidence/commit.js';
import { DEFAULT_DEADLINE_MS } from '../evidence/coordinator.js';
import { serviceKeyring } from '../keys/keyring.js';
import { configuredAgent, layoutOf } from '../layout.js';
import { AgentKeys } from '../signers/agent-keys.js';

export interface SignedCheckpoint extends Checkpoint {
  text: string;
  verifierKey: string;
}

export const committedHeads = ({ stores }: LogVerdict, known: SealedHead[]): Checkpoint[] =>
  stores.filter((end) => known.some(({ store, seal }) => store === end.store && seal === end.seal));

/** The configured SSH agent is asked only if no key file will do, so that its outage stops nothing else. */
export async function receiptSigner(trust: Trust, dir: string): Promise<Signer | undefined> {
  const layout = layoutOf(dir, trust.summary.deployment);
  const find = (agent?: AgentKeys): Signer | undefined =>
    trust.grants
      .filter(signsReceipts)
      .map(serviceKeyring(layout.keys, [], agent))
      .find(Boolean);
  const socket = configuredAgent(layout);
  return find() ?? (socket === undefined ? undefined : find(await AgentKeys.open(socket, DEFAULT_DEADLINE_MS)));
}

export async function checkpointOf(trust: Trust, signer: Signer, head: Checkpoint): Promise<SignedCheckpoint> {
  const { store, size, root } = head;
  const text = await signCheckpoint(trust, signer, head);
  return { store, size, root, text, verifierKey: verifierKey(trust, store, signer.publicKey) };
}
