// The keys that a policy with approval profiles needs: the services', which are made here, and the approvers'.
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

export function enrolmentAdvice({ approvals }: Draft, grants: Grant[]): string[] {
  const missing = approverNames(approvals).filter((name) => !enrolled(grants).has(name));
  return missing.map((name) => `The approver ${name} is not enrolled. Run \`${howToEnrol(name)}\`.`);
}
