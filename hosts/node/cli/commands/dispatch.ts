import { ForewritError } from '../../../portable/errors.js';
import type { Account } from '../../dispatch/accounts.js';
import type { Dispatched } from '../../dispatch/dispatcher.js';
import { openDispatcher } from '../../dispatch/standalone.js';
import { ownAttempt } from '../../embedded/accounting.js';
import { defineCommand, type Report } from '../command.js';
import { visible } from '../visible.js';
import { withCoordinator } from '../with-deployment.js';

const GATE_REQUEST_ID = /^[0-9a-f]{8,32}$/;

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
was sent. 4: the action may have happened, or happened and is not fully on record.
For a request that came through the gate it sends nothing, and says how its attempt ended or what it waits for.`,
  options: {},
  maxPositionals: 1,
  examples: ['forewrit dispatch req-0001'],
  async run({ dir, positionals: [requestId] }) {
    if (requestId === undefined) throw new ForewritError('USAGE', 'name the request. See `forewrit dispatch --help`');
    if (GATE_REQUEST_ID.test(requestId)) {
      const own = await withCoordinator(dir, (coordinator, deployment) =>
        ownAttempt(coordinator, deployment, requestId),
      );
      if (own) return reportOf(own);
    }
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

function reportOf(account: Account): Report {
  const { effect, reasonCode, time, problems } = account;
  const lines = [
    `The gate dispatched this request at ${time}: ${reasonCode ?? 'its end is not on record'}`,
    EFFECTS[effect],
    ...problems,
  ];
  const exitCode = effect === 'indeterminate' ? 4 : effect !== 'completed' ? 1 : problems.length > 0 ? 4 : 0;
  return { json: account, text: lines.map(visible).join('\n'), exitCode };
}

function exitCodeOf({ outcome, effect, unrecorded }: Dispatched): number {
  if (effect === 'indeterminate') return 4;
  if (effect === 'completed') return unrecorded.length > 0 ? 4 : 0;
  if (outcome === 'ERROR' || unrecorded.length > 0) return 2;
  return outcome === 'NOT_APPLICABLE' ? 3 : 1;
}
