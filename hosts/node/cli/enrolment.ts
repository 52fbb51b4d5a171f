// The keys that a policy with approval profiles needs: the services', which are made here, and the approvers'.
import type { Authority } from '../../portable/authority.js';
import type { Grant } from '../../portable/formats.js';
import { type Draft, SERVICES } from '../../portable/payloads.js';
import { approverNames, enrolled, howToEnrol, serviceKeyName } from '../embedded/seats.js';
import type { People } from './people.js';

export async function withServiceKeys(draft: Draft, active: Draft | undefined, people: People): Promise<Draft> {
  if (!draft.approvals) return draft;
  const keys = { ...active?.approvals?.keys, ...draft.approvals.keys };
  for (const service of SERVICES) keys[service] ??= (await people.make(serviceKeyName(service), undefined)).publicKey;
  return { ...draft, approvals: { ...draft.approvals, keys } };
}

export function enrolmentAdvice(
  { approvals }: Pick<Draft, 'approvals'>,
  grants: Grant[],
  liveGrants: Grant[] = grants,
): string[] {
  const missing = approverNames(approvals).filter((name) => !enrolled(liveGrants).has(name));
  return missing.map((name) => `The approver ${name} is not enrolled. ${howToEnrol(name, grants)}.`);
}

/** For `status`. Undefined for a policy with no profile. */
export function describeApprovals({ release, grants, liveGrants }: Authority, people: People) {
  const { approvals } = release.policy.body.payload;
  if (!approvals) return undefined;
  const profiles = Object.keys(approvals.profiles);
  const keys = SERVICES.map((service) => ({ name: serviceKeyName(service), key: approvals.keys[service] ?? '' })).map(
    (holder) => ({ ...holder, here: people.has(holder) }),
  );
  const here = keys.filter((key) => key.here).length;
  return {
    json: { profiles, keys },
    rows: [
      ['approvals', profiles.join(', ')],
      [
        '',
        `${here} of their ${keys.length} service keys are files on this machine; keys in one process are not independent of each other`,
      ],
    ],
    warnings: enrolmentAdvice({ approvals }, grants, liveGrants),
  };
}
