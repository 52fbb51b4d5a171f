import { ForewritError } from '../../../portable/errors.js';
import type { Dispatched } from '../../dispatch/dispatcher.js';
import { openDispatcher } from '../../dispatch/standalone.js';
import { defineCommand } from '../command.js';
import { visible } from '../visible.js';

const EFFECTS = {
  completed: 'The action was carried out and read back.',
  failed: 'The executor refused the precondition, so nothing happened.',
  'not-run': 'Nothing was sent to the executor.',
  indeterminate: 'The action was sent, and may have happened. Do not send it again: run `forewrit reconcile`.',
};

export const command = defineCommand({
  usage: ['REQUEST_ID'],
  about: `Verifies the approval bundle in the inbox that .forewrit/dispatch.yaml names, carries it out once, and publishes
the signed decision. Exit code 0: done. 1: refused. 2: could not run. 3: the control does not apply, and nothing
was sent. 4: the action may have happened, or happened and is not fully on record.`,
  options: {},
  maxPositionals: 1,
  examples: ['forewrit dispatch req-0001'],
  async run({ dir, positionals: [requestId] }) {
    if (requestId === undefined) throw new ForewritError('USAGE', 'name the request. See `forewrit dispatch --help`');
    const dispatcher = await openDispatcher({ dir });
    const result = await dispatcher.dispatch(requestId).finally(dispatcher.close);
    const { outcome, reasonCode, effect, detail, attempt, published, sha256, unrecorded } = result;
    const lines = [
      `${outcome} ${reasonCode}${detail ? `: ${detail}` : ''}`,
      EFFECTS[effect],
      ...(published ? [`Decision: ${published}`] : []),
      ...unrecorded.map((problem) => `Not recorded in the ${problem}`),
    ];
    return {
      json: { outcome, reasonCode, effect, detail, attempt, decision: published, sha256, unrecorded },
      text: lines.map(visible).join('\n'),
      exitCode: exitCodeOf(result),
    };
  },
});

function exitCodeOf({ outcome, effect, unrecorded }: Dispatched): number {
  if (effect === 'indeterminate') return 4;
  if (effect === 'completed') return unrecorded.length > 0 ? 4 : 0;
  if (outcome === 'ERROR' || unrecorded.length > 0) return 2;
  return outcome === 'NOT_APPLICABLE' ? 3 : 1;
}
