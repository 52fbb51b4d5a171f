// What a model is told of a call that gave no value. It follows from the agent projection alone.
import type { AgentView } from '../gate/projections.js';
import type { CallResult } from '../gate/results.js';

const ADVICE: Record<AgentView['reason'], string> = {
  allowed: 'The call ran.',
  failed: 'The call failed and had no effect. You may try it again.',
  'outcome-unknown':
    'The call started, but whether it took effect is not known. Check that before you repeat it, or ask the user.',
  'needs-approval': 'The call has not run: it needs the approval of a person.',
  rejected: 'The call has not run: a person rejected it. Do not repeat it or look for another way. Tell the user.',
  'not-permitted':
    'The call has not run: policy does not permit it. Do not repeat it or look for another way. Tell the user.',
  unsafe: 'The call has not run: it was stopped as unsafe. Do not repeat it or look for another way. Tell the user.',
  'invalid-request':
    'The call has not run: the request is not valid. Check its name and arguments against the schema, ' +
    'write any path as an absolute one, and try again.',
  unavailable: 'The call has not run: it cannot be handled now. Try again later, and tell the user if this lasts.',
  cancelled: 'The call was cancelled before it ran.',
};

/** `resumeTool` is the tool that runs an approved request, where there is one. */
export function forModel(result: CallResult, resumeTool?: string): string {
  const advice = [ADVICE[result.forAgent.reason]];
  if (result.status === 'pending') {
    const next = resumeTool ? `call ${resumeTool} with that requestId` : 'repeat the call with the same arguments';
    advice.push(`Tell the user that request ${result.requestId} is waiting. Once they say it is approved, ${next}.`);
  }
  return withProjection(advice.join(' '), result);
}

export const withProjection = (advice: string, { forAgent }: CallResult): string =>
  `${advice}\n${JSON.stringify(forAgent)}`;
