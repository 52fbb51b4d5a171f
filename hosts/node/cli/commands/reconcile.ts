import type { Account } from '../../dispatch/accounts.js';
import { openDispatcher } from '../../dispatch/standalone.js';
import { defineCommand } from '../command.js';
import { columns, visible } from '../visible.js';

const FINDINGS = {
  applied: 'the resource is as the action would leave it',
  unchanged: 'the resource is as it was before; look again ten minutes after the attempt',
  inconclusive: 'the resource shows neither state for certain; ask the provider, then use --close',
  closed: 'closed by an operator',
};

export const command = defineCommand({
  usage: ['[--close ATTEMPT]'],
  about: `Accounts for every dispatch: its nonce, execution, readback and records. Where the effect is not known, it asks the
observer and records what that shows. It never sends an action again. Exit code 1: something is unresolved.`,
  options: {
    close: { value: 'ATTEMPT', multiple: true, about: 'record that you have settled this attempt by other means' },
  },
  maxPositionals: 0,
  examples: ['forewrit reconcile', "forewrit reconcile --json | jq '.unresolved'"],
  async run({ dir, options }) {
    const dispatcher = await openDispatcher({ dir });
    const { attempts, unresolved } = await dispatcher.reconcile(options.close).finally(dispatcher.close);
    const count = (test: (account: Account) => boolean): number => attempts.filter(test).length;
    const totals = {
      attempts: attempts.length,
      nonces: count(({ nonce }) => nonce === 'spent'),
      executions: count(({ execution }) => execution),
      readbacks: count(({ readback }) => readback),
      reviewed: count(({ review }) => review !== null),
      unresolved: unresolved.length,
    };
    const summary = columns(Object.entries(totals).map(([name, total]) => [name, String(total)]));
    const rows = [['ATTEMPT', 'TIME', 'REQUEST', 'EFFECT', 'WHY IT IS UNRESOLVED'], ...unresolved.map(rowOf)];
    return {
      json: { totals, attempts, unresolved },
      text: unresolved.length > 0 ? `${summary}\n\n${columns(rows)}` : summary,
      exitCode: unresolved.length > 0 ? 1 : 0,
    };
  },
});

function rowOf({ attempt, time, requestId, effect, review, problems }: Account): string[] {
  const why = [...(review ? [FINDINGS[review.finding]] : []), ...problems].join('; ');
  return [attempt.slice(0, 12), time, requestId, effect, why].map((cell) => visible(String(cell ?? '-')));
}
