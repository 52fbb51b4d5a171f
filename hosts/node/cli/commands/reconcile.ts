import { existsSync } from 'node:fs';
import type { Account } from '../../dispatch/accounts.js';
import type { Reconciliation } from '../../dispatch/reconcile.js';
import { settingsPath } from '../../dispatch/settings.js';
import { openDispatcher } from '../../dispatch/standalone.js';
import { reconcileOwn } from '../../embedded/accounting.js';
import { findLayout } from '../../layout.js';
import { defineCommand } from '../command.js';
import { columns, visible } from '../visible.js';
import { withCoordinator } from '../with-deployment.js';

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
    const { attempts, unresolved } = await reconcileAll(dir, options.close ?? []);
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

/** Those of the deployment's gates, and those from the folders in dispatch.yaml if there is one. */
async function reconcileAll(dir: string, close: string[]): Promise<Reconciliation> {
  const own = (closing?: string[]) =>
    withCoordinator(dir, (coordinator, deployment) => reconcileOwn(coordinator, deployment, closing));
  if (!existsSync(settingsPath(findLayout(dir)))) return own(close);
  const listed = await own();
  const ownClose = close.filter((prefix) => listed.unresolved.some(({ attempt }) => attempt.startsWith(prefix)));
  const dispatcher = await openDispatcher({ dir });
  const theirs = await dispatcher
    .reconcile(close.filter((prefix) => !ownClose.includes(prefix)))
    .finally(dispatcher.close);
  const ours = ownClose.length > 0 ? await own(ownClose) : listed;
  return { attempts: [...theirs.attempts, ...ours.attempts], unresolved: [...theirs.unresolved, ...ours.unresolved] };
}

function rowOf({ attempt, time, requestId, effect, review, problems }: Account): string[] {
  const why = [...(review ? [FINDINGS[review.finding]] : []), ...problems].join('; ');
  return [attempt.slice(0, 12), time, requestId, effect, why].map((cell) => visible(String(cell ?? '-')));
}
