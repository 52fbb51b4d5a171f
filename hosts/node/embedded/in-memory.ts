// People, keys and stores for a gate in memory, all made on the spot.
import { type Draft, SERVICES } from '../../portable/payloads.js';
import type { Signer } from '../../portable/signer.js';
import type { Outbox } from '../dispatch/ports.js';
import { keySigner } from '../keys/key-signer.js';
import { newKey } from '../keys/key-tools.js';
import { FileBlobs } from '../providers/file-blobs.js';
import { MemoryDisk } from '../providers/memory-disk.js';
import type { StageOptions } from './fittings.js';
import { approverNames } from './seats.js';

/** Every profile becomes local, so that a test reaches no real provider. */
export function inMemory(
  draft: Draft,
): { draft: Draft; approvers: Record<string, Signer> } & Pick<StageOptions, 'signers' | 'stores'> {
  const fresh = (names: readonly string[]) => Object.fromEntries(names.map((name) => [name, keySigner(newKey())]));
  const services = fresh(SERVICES);
  const keys = Object.fromEntries(Object.entries(services).map(([service, { publicKey }]) => [service, publicKey]));
  const profiles = Object.entries(draft.approvals?.profiles ?? {}).map(([name, { remote: _, ...local }]) => [
    name,
    local,
  ]);
  const decisions = new Map<string, Uint8Array>();
  const outbox: Outbox = {
    prepare() {},
    async publish(name, decision) {
      decisions.set(name, decision);
      return name;
    },
    names: () => [...decisions.keys()],
    read: (name) => decisions.get(name) ?? null,
  };
  return {
    draft: { ...draft, approvals: { profiles: Object.fromEntries(profiles), keys } },
    approvers: fresh(approverNames(draft.approvals)),
    signers: Object.values(services),
    stores: { attempts: new FileBlobs(new MemoryDisk(), '/attempts'), outbox },
  };
}
