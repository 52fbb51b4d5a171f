// Says in words what each receipt about the deployment itself records.
import { Event } from '../../../core/codes.js';
import type { Artifact, Floors, Receipt, TrustFile } from '../../portable/formats.js';
import type { Ledger } from './ledger.js';

export interface Milestone {
  kind: 'policy' | 'keys' | 'recovery';
  title: string;
  text: string;
}

export function describeMilestones(ledger: Ledger, trust: TrustFile): Map<number, Milestone> {
  const described = new Map<number, Milestone>();
  const floorsByStore = new Map<string, Floors | undefined>();
  for (const [row, receipt] of [...ledger.milestones].sort(([, left], [, right]) => left.seq - right.seq)) {
    described.set(row, describeMilestone(receipt, trust, floorsByStore.get(receipt.store)));
    if (receipt.event === Event.ACTIVATE) floorsByStore.set(receipt.store, receipt.detail?.floors as Floors);
  }
  return described;
}

/** The format leaves `detail` open, so nothing in it is taken for granted. */
function describeMilestone(
  { event, detail = {}, lease, artifact }: Receipt,
  trust: TrustFile,
  before?: Floors,
): Milestone {
  const word = (value: unknown): string => (typeof value === 'object' ? JSON.stringify(value) : String(value));
  if (event === Event.ACTIVATE) return describeActivation(detail.floors as Floors | undefined, before, trust);
  if (event === Event.RECOVERY_EXIT) {
    const { cause, lost } = (artifact as Artifact<'recovery'>).body.payload;
    return { kind: 'recovery', title: 'Recovery', text: `Cause: ${cause}${lost ? '. A loss was acknowledged' : ''}` };
  }
  if (event === Event.REVOKE) {
    const text = Object.entries(detail).map(([kind, name]) => `The ${kind} ${word(name)} was revoked`);
    return { kind: 'key' in detail ? 'keys' : 'policy', title: 'Revocation', text: text.join('. ') };
  }
  if (event === Event.EXPIRY) {
    return { kind: 'policy', title: 'Expiry', text: `The ${lease ? `lease ${lease}` : word(detail.kind)} expired` };
  }
  return { kind: 'recovery', title: 'Pruning', text: `Segments before ${word(detail.firstKept)} were archived` };
}

function describeActivation(floors: Floors | undefined, before: Floors | undefined, trust: TrustFile): Milestone {
  const [keys, keysBefore] = [floors, before].map((some) => some?.['signer-authorization']?.generation);
  const generation = floors?.policy?.generation;
  const text = `Policy generation ${typeof generation === 'number' ? generation : 'unknown'} took effect`;
  if (!before) return { kind: 'policy', title: 'Policy active', text };
  if (keys === keysBefore) return { kind: 'policy', title: 'Policy change', text };
  const [now, earlier] = [keys, keysBefore].map((wanted) => keysAt(trust, wanted)) as [Keys, Keys];
  const changes = [...new Set([...earlier.keys(), ...now.keys()])]
    .filter((name) => now.get(name) !== earlier.get(name))
    .map((name) => `The ${name} key was ${!earlier.has(name) ? 'added' : now.has(name) ? 'replaced' : 'removed'}`);
  return { kind: 'keys', title: 'Key rotation', text: changes.join('. ') || 'The same keys were authorized again' };
}

type Keys = Map<string, string>;

function keysAt(trust: TrustFile, generation: number | undefined): Keys {
  const payload = trust.authorizations.find(({ body }) => body.generation === generation)?.body.payload;
  if (!payload) return new Map();
  return new Map([['root', payload.root], ...payload.grants.map(({ name, key }) => [name, key] as const)]);
}
