// What the proxy and the in-process adapter say in a server's place, and how they read a server's result.
import { type Fields, fieldsOf, isObject } from './jsonrpc.js';

export type ToolError = { content: [{ type: 'text'; text: string }]; isError: true };

export const toolError = (text: string): ToolError => ({ content: [{ type: 'text', text }], isError: true });

/** Carries a reply that goes to the client as it is, while the gate records that its effect is not known. */
export class Unfinished<Reply> extends Error {
  constructor(readonly reply: Reply) {
    super('the tool reported an error, or has not finished');
  }
}

/** An error, a question or a task's handle says nothing sure of what was done. */
export function isFinished(result: unknown): boolean {
  const { isError, resultType = 'complete', task } = fieldsOf(result);
  return isObject(result) && !isError && resultType === 'complete' && fieldsOf(task).taskId === undefined;
}

export const resumeDefinition = (name: string): Fields => ({
  name,
  description:
    'Runs a call of this server that was waiting for approval, once a person has approved it. ' +
    'Give the request id from the reply that told you to wait. It cannot approve anything.',
  inputSchema: {
    type: 'object',
    properties: { requestId: { type: 'string' } },
    required: ['requestId'],
    additionalProperties: false,
  },
});
