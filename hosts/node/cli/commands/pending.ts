import { ForewritError } from '../../../portable/errors.js';
import { listSeats } from '../../embedded/seats.js';
import { Coordinator } from '../../evidence/coordinator.js';
import { approvalsOf, showRequest } from '../answering.js';
import { defineCommand } from '../command.js';
import { columns, visible } from '../visible.js';
import { withDeployment } from '../with-deployment.js';

const PREVIEW_LENGTH = 60;

export const command = defineCommand({
  usage: ['', 'ID [--out FILE]'],
  about: 'Lists the requests that wait for a person, oldest first. With an ID, shows that one in full.',
  options: {
    out: {
      value: 'FILE',
      about: 'write a request that has an approval profile there, to be signed on another machine',
    },
  },
  maxPositionals: 1,
  examples: ['forewrit pending', "forewrit pending --json | jq -r '.[].requestId'"],
  run: ({ dir, options: { out }, positionals: [id] }) =>
    withDeployment(dir, async (deployment) => {
      const approvals = approvalsOf(await Coordinator.open(deployment, false), deployment);
      if (id !== undefined) {
        const request = await approvals.find(id);
        if (out === undefined) return { json: request, text: showRequest(request) };
        return (await import('../answer-files.js')).writeRequest(approvals, request, out);
      }
      if (out !== undefined)
        throw new ForewritError('USAGE', 'name the request to write: `forewrit pending ID --out FILE`');
      const requests = await approvals.pending();
      const hasRoles = requests.some(({ approval }) => approval);
      const rows = requests.map(({ requestId, created, agent, operation, args, approval }) => [
        requestId,
        created,
        agent,
        operation,
        ...(hasRoles ? [approval ? listSeats(approval.missing) : 'any approver'] : []),
        preview(args),
      ]);
      const text =
        rows.length > 0
          ? columns([['ID', 'ASKED', 'AGENT', 'OPERATION', ...(hasRoles ? ['MISSING'] : []), 'ARGUMENTS'], ...rows])
          : 'No request is waiting.';
      return { json: requests, text };
    }),
});

function preview(args: unknown): string {
  const text = JSON.stringify(args);
  return visible(text.length > PREVIEW_LENGTH ? `${text.slice(0, PREVIEW_LENGTH)}…` : text);
}
