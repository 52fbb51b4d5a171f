import type { ApprovalPolicy, ApprovalProfile } from '../../portable/payloads.js';
import { parseDuration } from '../duration.js';
import { canFill, seatsOf } from '../embedded/seats.js';
import { WAIT_MS } from '../gate/waiting.js';
import { LIMITS } from './limits.js';
import { textsAt } from './names.js';
import type { Place } from './place.js';

const DEFAULT_LIFETIME_MS = 3_600_000;
const SHORTEST_LIFETIME_MS = 60_000;
const BUILT_IN_EVIDENCE = ['effect_preview', 'execution_context'];

function readLifetime(place: Place): number | undefined {
  if (place.value === undefined) return DEFAULT_LIFETIME_MS;
  const lifetime = parseDuration(String(place.value)) ?? 0;
  return lifetime >= SHORTEST_LIFETIME_MS && lifetime <= WAIT_MS
    ? lifetime
    : place.reject('Write a duration from 1m to 1d.');
}

function checkSeats(place: Place, profile: ApprovalProfile): undefined {
  const roles = Object.keys(profile.roles).length;
  if (roles === 0 || roles > LIMITS.approvals) {
    return place.at('roles').report(`${place.owner} has ${roles} roles.`, `Give it from 1 to ${LIMITS.approvals}.`);
  }
  if (profile.count < roles || profile.count > LIMITS.approvals) {
    const fix = `Each role needs an approval, so write from ${roles} to ${LIMITS.approvals}. For any 2 of 3 people, give one role all three, and count: 2.`;
    return place.at('count').reject(fix);
  }
  if (canFill(seatsOf(profile))) return;
  place
    .at('roles')
    .report(`${place.owner} can never be satisfied, since one person gives one approval.`, 'Name more approvers.');
}

function compileProfile(place: Place): ApprovalProfile {
  const roles = place
    .at('roles')
    .entries()
    .map(([role, holders]) => [role, textsAt(holders)]);
  const remote = place.at('remote').value as ApprovalProfile['remote'];
  const profile: ApprovalProfile = {
    roles: Object.fromEntries(roles),
    count: (place.at('count').value as number | undefined) ?? roles.length,
    lifetime: readLifetime(place.at('lifetime')) ?? 0,
    evidence: textsAt(place.at('evidence')),
    preview: place.at('preview').value !== false,
    ...(remote && { remote: { observer: { ...remote.observer }, executor: { ...remote.executor } } }),
  };
  checkSeats(place, profile);
  for (const item of place.at('evidence').items()) {
    if (BUILT_IN_EVIDENCE.includes(String(item.value))) item.reject('The gate makes that evidence itself. Remove it.');
  }
  if (remote && remote.observer.key === remote.executor.key) {
    place.at('remote').reportKey(`the observer and the executor of ${place.owner} share a key.`, 'Give each its own.');
  }
  return profile;
}

/** Undefined for a policy with no profile. */
export function compileApprovals(root: Place): ApprovalPolicy | undefined {
  const profiles = root.at('approvals').compileEntries(compileProfile);
  const seen = new Set<unknown>();
  const keys = root.at('approval-keys').compileEntries((place) => {
    if (seen.has(place.value)) place.report(`${place.label} is also another service's key.`, 'Give each its own.');
    seen.add(place.value);
    return place.value;
  });
  return profiles.length > 0 ? { profiles: Object.fromEntries(profiles), keys: Object.fromEntries(keys) } : undefined;
}
