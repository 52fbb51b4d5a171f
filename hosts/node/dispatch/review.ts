// A fresh look at the resource of an attempt whose effect is not known. Only the observer is ever called.

import { Event } from '../../../core/codes.js';
import { toUtf8 } from '../../portable/bytes.js';
import { type Judgement, pack } from '../../portable/dispatch/judge.js';
import { sha256Hex } from '../digest.js';
import { DEFAULT_TIMEOUT_MS } from './attempt.js';
import { type Beginning, filesOf, reviewName } from './attempt-files.js';
import { newChecker } from './checker.js';
import type { DispatcherOptions } from './ports.js';
import { Conversation } from './route.js';
import { controlSnapshot, requestSnapshot } from './snapshot.js';
import { requirePass } from './stop.js';
import { timeOn } from './time.js';

/** `closed`: an operator has settled the attempt by other means. */
export type Finding = NonNullable<Judgement['finding']> | 'closed';

export type ReviewOptions = Omit<DispatcherOptions, 'nonces' | 'signer'>;

export async function observeAgain(
  options: ReviewOptions,
  beginning: Beginning,
): Promise<{ finding: Finding; replies: object[] }> {
  const { clock = Date, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const requestId = beginning.requestId as string;
  const files = { ...controlSnapshot(await options.control()), ...requestSnapshot(filesOf(beginning), requestId) };
  const check = newChecker();
  const since = timeOn(clock);
  requirePass(await check(pack(files), { stage: 'route', requestId, now: since }));
  const conversation = new Conversation(check, files, requestId, timeoutMs);
  const { asked, reply } = await conversation.observe(await conversation.route(options.routes));
  const { finding } = await conversation.accept(reply, { stage: 'review', asked, since, now: timeOn(clock) });
  return { finding: finding as Finding, replies: conversation.replies };
}

export async function recordReview(
  options: ReviewOptions,
  attempt: string,
  finding: Finding,
  replies: object[],
): Promise<void> {
  const bytes = toUtf8(`${JSON.stringify({ '@format': 'forewrit-review/1', attempt, finding, replies })}\n`);
  const review = sha256Hex(bytes);
  await options.attempts.put(reviewName(attempt, review), bytes);
  await options.log.record({ event: Event.DISPATCH_REVIEW, reason: finding, detail: { attempt, review } });
}
