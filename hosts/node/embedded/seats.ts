// Who may give which of a profile's approvals. This guides people; the verdict on a bundle is the core's.
import type { Grant } from '../../portable/formats.js';
import type { ApprovalPolicy, ApprovalProfile, Service } from '../../portable/payloads.js';

/** One approval that is needed, and the names of those who may give it. */
export interface Seat {
  role: string;
  approvers: string[];
}

export const serviceKeyName = (service: Service): string => `approval-${service}`;

/** `grants` has the revoked ones too, whose names are taken. */
export function howToEnrol(name: string, grants: Grant[]): string {
  if (enrolled(grants).has(name)) return `Replace the revoked key: \`forewrit rotate ${name} --public-key KEY\``;
  if (grants.some((grant) => grant.name === name))
    return `The key ${name} is not an approver's, so use another name in forewrit.yaml`;
  return `Run \`forewrit rotate --add ${name} --as approver --public-key KEY\``;
}

const holdersOf = ({ roles }: ApprovalProfile): string[] => [...new Set(Object.values(roles).flat())].sort();

export const approverNames = (approvals: ApprovalPolicy | undefined): string[] => [
  ...new Set(Object.values(approvals?.profiles ?? {}).flatMap(holdersOf)),
];

/** The approvers' keys, by name. */
export const enrolled = (grants: Grant[]): Map<string, string> =>
  new Map(grants.filter(({ roles }) => roles.includes('override-authorizer')).map(({ name, key }) => [name, key]));

export function seatsOf(profile: ApprovalProfile): Seat[] {
  const named = Object.entries(profile.roles).map(([role, approvers]) => ({ role, approvers }));
  const further = Array.from({ length: profile.count - named.length }, (_, index) => ({
    role: `any.${index + 1}`,
    approvers: holdersOf(profile),
  }));
  return [...named, ...further];
}

export const keeping = (seats: Seat[], isKept: (name: string) => boolean): Seat[] =>
  seats.map(({ role, approvers }) => ({ role, approvers: approvers.filter(isKept) }));

/** Whether each seat can have a different person: a bipartite matching, by augmenting paths. */
export function canFill(seats: Seat[]): boolean {
  const seated = new Map<string, Seat>();
  const fill = (seat: Seat, tried: Set<string>): boolean =>
    seat.approvers.some((name) => {
      if (tried.has(name)) return false;
      const left = seated.get(name);
      tried.add(name);
      if (left && !fill(left, tried)) return false;
      seated.set(name, seat);
      return true;
    });
  return seats.every((seat) => fill(seat, new Set()));
}

/** The open seats that this person can take, and still leave somebody for each of the others. */
export function seatsFor(open: Seat[], name: string): Seat[] {
  const othersOf = (taken: Seat): Seat[] =>
    keeping(
      open.filter((seat) => seat !== taken),
      (other) => other !== name,
    );
  return open.filter((seat) => seat.approvers.includes(name) && canFill(othersOf(seat)));
}

export const listSeats = (seats: Seat[]): string =>
  seats.map(({ role, approvers }) => `${role} (${approvers.join(' or ') || 'nobody'})`).join(', ');
