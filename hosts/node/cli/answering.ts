// What pending, approve and reject share.
import { ForewritError } from '../../portable/errors.js';
import type { Deployment } from '../deployment.js';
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
  { dir, options, positionals: [id], say }: Invocation<typeof ANSWER_OPTIONS>,
  decision: 'approve' | 'reject',
): Promise<Report> {
  if (id === undefined) throw new ForewritError('USAGE', 'name the request. `forewrit pending` lists them');
  return withCoordinator(dir, async (coordinator, deployment) => {
    const approvals = approvalsOf(coordinator, deployment);
    const request = await approvals.find(id);
    say(showRequest(request));
    if (decision === 'approve') await confirm('Let this run once?', options.yes);
    const approvers = coordinator.authority.liveGrants.filter(({ roles }) => roles.includes('override-authorizer'));
    const signer = await new People(deployment.layout.keys, options.key).signer(approvers, 'an approver', true);
    await approvals.answer(request.requestId, signer, decision);
    const text =
      decision === 'approve'
        ? 'Approved. The same call now runs once, within an hour.'
        : 'Rejected. The same call is denied for an hour.';
    return { json: { ...request, decision }, text };
  });
}

/** Whole, however long: what is signed is what is shown. The agent's text is quoted, so it cannot pass for ours. */
function showRequest({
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
}: PendingRequest): string {
  const quoted = Object.entries({ subject, tenant, purpose }).flatMap(([label, text]) =>
    text ? [[label, visible(JSON.stringify(text))]] : [],
  );
  const rows = [
    ['operation', operation],
    ['agent', agent],
    ...quoted,
    ['taints', taints.join(', ')],
    ['held by', rules.join(', ')],
    ['asked', created],
  ];
  return [`Request ${requestId}`, columns(rows, '  '), 'Arguments:', JSON.stringify(args, null, 2)].join('\n');
}
