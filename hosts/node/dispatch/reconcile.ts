// Accounts for every attempt, and looks again at those whose effect is not known. It never sends an action.
import { ForewritError } from '../../portable/errors.js';
import { type Account, accountForAll, REQUEST_LOST } from './accounts.js';
import { beginningName, readAttemptFile } from './attempt-files.js';
import type { DispatchHistory } from './deployment-ports.js';
import { observeAgain, type ReviewOptions, recordReview } from './review.js';

/** An action that is still on its way would also leave its resource unchanged. */
const SETTLING_MS = 600_000;

export interface Reconciliation {
  attempts: Account[];
  unresolved: Account[];
}

function isKnown({ effect, review, time }: Account): boolean {
  if (effect !== 'indeterminate' || review?.finding === 'applied') return true;
  return review?.finding === 'unchanged' && Date.parse(review.time) - Date.parse(time ?? '') >= SETTLING_MS;
}

const isResolved = (account: Account): boolean =>
  account.review?.finding === 'closed' || (isKnown(account) && account.problems.length === 0);

/** `close` names attempts, each by the start of its name, that an operator has settled by other means. */
export async function reconcile(
  options: ReviewOptions,
  history: DispatchHistory,
  close: string[] = [],
): Promise<Reconciliation> {
  const attempts = await accountForAll(options, history);
  const now = (): string => new Date((options.clock ?? Date).now()).toISOString();
  for (const account of close.map((prefix) => findUnresolved(attempts, prefix))) {
    await recordReview(options, account.attempt, 'closed', []);
    account.review = { finding: 'closed', time: now() };
  }
  for (const account of attempts) {
    if (isKnown(account) || isResolved(account)) continue;
    const beginning = readAttemptFile(await options.attempts.get(beginningName(account.attempt)));
    if (!beginning || account.problems.includes(REQUEST_LOST)) continue;
    try {
      const { finding, replies } = await observeAgain(options, beginning);
      const review = { finding, time: now() };
      if (finding === account.review?.finding && !isKnown({ ...account, review })) continue;
      await recordReview(options, account.attempt, finding, replies);
      account.review = review;
    } catch (error) {
      account.problems.push(`it could not be observed again: ${(error as Error).message}`);
    }
  }
  return { attempts, unresolved: attempts.filter((account) => !isResolved(account)) };
}

function findUnresolved(attempts: Account[], prefix: string): Account {
  const found = attempts.filter((account) => !isResolved(account) && account.attempt.startsWith(prefix));
  if (found.length === 1 && prefix.length >= 8) return found[0] as Account;
  const advice = 'Give at least eight characters of a name that `forewrit reconcile` lists';
  throw new ForewritError(
    'ATTEMPT-UNKNOWN',
    `${JSON.stringify(prefix)} does not name one unresolved attempt. ${advice}`,
  );
}
