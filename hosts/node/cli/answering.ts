// What pending, approve and reject share.
import { ForewritError } from '../../portable/errors.js';
import type { Deployment } from '../deployment.js';
import type { Progress } from '../embedded/papers.js';
import { listSeats, type Seat, seatsFor } from '../embedded/seats.js';
import type { Coordinator } from '../evidence/coordinator.js';
import { Approvals, type PendingRequest } from '../gate/approvals.js';
import { Waiting } from '../gate/waiting.js';
import type { Invocation, Report } from './command.js';
import { KEY_OPTION, People } from './people.js';
import { confirm } from './prompts.js';
import { columns, visible } from './visible.js';
import { withCoordinator } from './with-deployment.js';

export const ANSWER_OPTIONS = {
  yes: { about: 'do not ask; needed where there is no terminal' },
  key: KEY_OPTION,
} as const;

export function approvalsOf(coordinator: Coordinator, { site }: Deployment): Approvals {
  return new Approvals(coordinator, new Waiting(coordinator.providers.waiting, coordinator.deadline), site);
}

export function answer(
  { dir, options, positionals: [id], say }: Invocation<typeof ANSWER_OPTIONS> & { options: { role?: string } },
  decision: 'approve' | 'reject',
): Promise<Report> {
  if (id === undefined) throw new ForewritError('USAGE', 'name the request. `forewrit pending` lists them');
  return withCoordinator(dir, async (coordinator, deployment) => {
    const approvals = approvalsOf(coordinator, deployment);
    const request = await approvals.find(id);
    say(showRequest(request));
    const missing = decision === 'approve' ? request.approval?.missing : undefined;
    if (missing?.length === 0) throw new ForewritError('REQUEST-ANSWERED', stillNeeded(missing));
    if (decision === 'approve') await confirm(missing ? 'Give your approval?' : 'Let this run once?', options.yes);
    const all = coordinator.authority.liveGrants.filter(({ roles }) => roles.includes('override-authorizer'));
    // A key that was named is judged as it is. Otherwise this machine's is taken for a role that is missing.
    const fits = (name: string): boolean =>
      !missing || !!options.key || seatsFor(missing, name).some(({ role }) => role === (options.role ?? role));
    const approvers = all.filter(({ name }) => fits(name));
    const who = missing ? `an approver for ${listSeats(missing)}` : 'an approver';
    const signer = await new People(deployment.layout.keys, options.key).signer(approvers, who, true);
    await approvals.answer(request.requestId, signer, decision, options.role);
    if (missing) return approvalReport(approvals, request);
    const text =
      decision === 'approve'
        ? 'Approved. The same call now runs once, within an hour.'
        : 'Rejected. The same call is denied for an hour.';
    return { json: { ...request, decision }, text };
  });
}

const stillNeeded = (missing: Seat[]): string =>
  missing.length > 0
    ? `It still needs ${listSeats(missing)}.`
    : 'It has all its approvals. The same call now runs once.';

/** After one approval of several. A request that has gone meanwhile has been taken up by its call. */
export async function approvalReport(
  approvals: Approvals,
  { requestId }: Pick<PendingRequest, 'requestId'>,
): Promise<Report> {
  const request = await approvals.find(requestId).catch(() => undefined);
  return {
    json: { requestId, ...request, decision: 'approve' },
    text: `Approved. ${stillNeeded(request?.approval?.missing ?? [])}`,
  };
}

function progressRows(
  { profile, resource, versions, preview, run, given, missing }: Progress,
  expires: string,
): string[][] {
  return [
    ['lapses', expires],
    ['profile', profile],
    ['resource', `${resource}, from ${versions[0]} to ${versions[1]}`],
    ['run', JSON.stringify(run)],
    ...(preview
      ? [
          ['effect', preview.reversibility],
          ...preview.summary.split('\n').map((line, index) => [index === 0 ? 'preview' : '', JSON.stringify(line)]),
        ]
      : []),
    ['approved', given.map(({ role, approver }) => `${role} (${approver})`).join(', ') || 'by nobody yet'],
    ['missing', listSeats(missing) || 'nothing'],
  ];
}

/** Whole, however long: what is signed is what is shown. The agent's text is quoted, so it cannot pass for ours. */
export function showRequest({
  requestId,
  operation,
  agent,
  subject,
  tenant,
  purpose,
  taints,
  rules,
  created,
  args,
  expires,
  approval,
}: PendingRequest): string {
  const quoted = Object.entries({ subject, tenant, purpose }).flatMap(([label, text]) =>
    text ? [[label, visible(JSON.stringify(text))]] : [],
  );
  const rows = [
    ['operation', operation],
    ['agent', agent],
    ...quoted,
    ['taints', taints.join(', ')],
    ...(rules.length > 0 ? [['held by', rules.join(', ')]] : []),
    ['asked', created],
    ...(approval ? progressRows(approval, expires) : []),
  ].map((row) => row.map(visible));
  return [`Request ${visible(requestId)}`, columns(rows, '  '), 'Arguments:', JSON.stringify(args, null, 2)].join('\n');
}
