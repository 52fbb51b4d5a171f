// The receipts that a stream owes about its authority: that it was activated, what it revoked, and what has expired.
import { Event } from '../../../core/codes.js';
import type { Authority } from '../../portable/authority.js';
import { type Note, RELEASED_KINDS } from '../../portable/formats.js';
import type { StreamState } from '../ports.js';

export interface Announcements {
  notes: string[];
  /** What the stream's state must say once they are written. */
  change: Partial<StreamState>;
}

interface Expiry {
  at: number;
  note: Note;
}

const NOTHING: Announcements = { notes: [], change: {} };
const expiriesOf = new WeakMap<Authority, { all: Expiry[]; after: number; next: number }>();

/** `before` is the authority that this one replaces, where that is known. */
export function announcements(
  authority: Authority,
  stream: StreamState,
  now: number,
  before?: Authority,
): Announcements {
  const isNew = stream.announced !== authority.digest;
  // A clock past the authority's end may be wrong. It announces that end alone, and the rest again if it is put right.
  const hasEnded = now >= authority.expires;
  const after = !hasEnded && stream.expiriesRecorded >= authority.expires ? now : stream.expiriesRecorded;
  const isDue = hasEnded ? after < authority.expires : now >= nextExpiry(authority, after);
  if (!isNew && !isDue && after === stream.expiriesRecorded) return NOTHING;
  const expired = listExpiries(authority).filter(
    ({ at }) => at > after && (hasEnded ? at === authority.expires : at <= now),
  );
  const notes: Note[] = [
    ...(isNew ? [{ event: Event.ACTIVATE, detail: { floors: authority.floors } }] : []),
    ...(before ? revocations(before, authority) : []),
    ...expired.map(({ note }) => note),
  ];
  // A clock that once jumped ahead must not silence the expiries of every later release.
  const recorded = expired.at(-1)?.at ?? Math.min(after, now);
  return {
    notes: notes.map((note) => authority.noteLine(note)),
    change: { announced: authority.digest, expiriesRecorded: recorded },
  };
}

function revocations(before: Authority, after: Authority): Note[] {
  const kinds = { keys: 'key', leases: 'lease', overrides: 'override' } as const;
  return (['keys', 'leases', 'overrides'] as const).flatMap((list) => {
    const known = new Set(before.release.revocation.body.payload[list]);
    const added = after.release.revocation.body.payload[list].filter((name) => !known.has(name));
    return added.map((name) => ({ event: Event.REVOKE, detail: { [kinds[list]]: name } }));
  });
}

function nextExpiry(authority: Authority, after: number): number {
  const known = expiriesOf.get(authority);
  if (known?.after === after) return known.next;
  const all = listExpiries(authority);
  const next = all.find(({ at }) => at > after)?.at ?? Number.POSITIVE_INFINITY;
  expiriesOf.set(authority, { all, after, next });
  return next;
}

function listExpiries(authority: Authority): Expiry[] {
  const { release } = authority;
  const artifacts = [...RELEASED_KINDS.map((kind) => release[kind]), ...release.trust.authorizations.slice(-1)];
  const leases = Object.entries(release.policy.body.payload.leases);
  const all = expiriesOf.get(authority)?.all ?? [
    ...artifacts.map(({ body }) => ({ at: body.expires, note: { event: Event.EXPIRY, detail: { kind: body.kind } } })),
    ...leases.map(([lease, { expires }]) => ({
      at: expires,
      note: { event: Event.EXPIRY, lease, detail: { kind: 'lease' } },
    })),
  ];
  return all.sort((left, right) => left.at - right.at);
}
