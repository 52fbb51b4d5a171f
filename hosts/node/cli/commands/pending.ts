import { Coordinator } from '../../evidence/coordinator.js';
import { approvalsOf } from '../answering.js';
import { defineCommand } from '../command.js';
import { columns, visible } from '../visible.js';
import { withDeployment } from '../with-deployment.js';

const PREVIEW_LENGTH = 60;

export const command = defineCommand({
  usage: [''],
  about: 'Lists the requests that wait for a person, oldest first. `forewrit approve ID` shows one in full.',
  options: {},
  maxPositionals: 0,
  examples: ['forewrit pending', "forewrit pending --json | jq -r '.[].requestId'"],
  run: ({ dir }) =>
    withDeployment(dir, async (deployment) => {
      const requests = await approvalsOf(await Coordinator.open(deployment, false), deployment).pending();
      const rows = requests.map(({ requestId, created, agent, operation, args }) => [
        requestId,
        created,
        agent,
        operation,
        preview(args),
      ]);
      const text =
        rows.length > 0
          ? columns([['ID', 'ASKED', 'AGENT', 'OPERATION', 'ARGUMENTS'], ...rows])
          : 'No request is waiting.';
      return { json: requests, text };
    }),
});

function preview(args: unknown): string {
  const text = JSON.stringify(args);
  return visible(text.length > PREVIEW_LENGTH ? `${text.slice(0, PREVIEW_LENGTH)}…` : text);
}
