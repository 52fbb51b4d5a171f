// Puts together what the log, the attempt store and the outbox each say of every attempt, and finds where they differ.
import { Event } from '../../../core/codes.js';
import type { Outcome, Receipt } from '../../portable/formats.js';
import { sha256Hex } from '../digest.js';
import { beginningName, type Ending, endingName, readAttemptFile } from './attempt-files.js';
import { parseDocument } from './canonical.js';
import type { DispatchHistory } from './deployment-ports.js';
import type { ExecutionDecision } from './formats.js';
import type { Finding, ReviewOptions } from './review.js';

export interface Account {
  attempt: string;
  requestId: string | null;
  time: string | null;
  effect: Outcome;
  /** Null if the attempt has not ended, or its process died. */
  reasonCode: string | null;
  /** `unknown`: the attempt stopped without a word at a point where it may have spent its nonce. */
  nonce: 'spent' | 'unspent' | 'unknown';
  execution: boolean;
  readback: boolean;
  /** The newest review. */
  review: { finding: Finding; time: string } | null;
  /** Where the records are missing, or disagree. */
  problems: string[];
}

interface Traces {
  intent?: Receipt;
  result?: Receipt;
  review?: Receipt;
  published?: string;
  isRepeat?: boolean;
}

export const REQUEST_LOST = 'its stored request is missing or changed';

const iso = (time: number): string => new Date(time).toISOString();

/** Oldest first. */
export async function accountForAll(options: ReviewOptions, history: DispatchHistory): Promise<Account[]> {
  const attempts = new Map<string, Traces>();
  const tracesOf = (attempt: string): Traces => attempts.getOrInsert(attempt, {});
  const decisions = new Set<unknown>();
  for (const receipt of history.receipts) {
    if (receipt.event === Event.DISPATCH_REVIEW) continue;
    const traces = tracesOf(String(receipt.detail?.attempt));
    if (receipt.event === Event.DISPATCH_RESULT) traces.result = receipt;
    else {
      Object.assign(traces, { intent: receipt, isRepeat: decisions.has(receipt.detail?.decision) });
      decisions.add(receipt.detail?.decision);
    }
  }
  for (const { name } of await options.attempts.list()) if (/^[0-9a-f]{64}\./.test(name)) tracesOf(name.slice(0, 64));
  for (const name of await options.outbox.names())
    tracesOf(sha256Hex(name.slice(name.lastIndexOf('.') + 1))).published = name;
  for (const receipt of history.receipts) {
    const traces = attempts.get(String(receipt.detail?.attempt));
    if (traces && receipt.event === Event.DISPATCH_REVIEW) traces.review = receipt;
  }

  const accounts: Account[] = [];
  for (const [attempt, traces] of attempts) accounts.push(await accountFor(options, attempt, traces, history.since));
  return accounts.sort((left, right) => (left.time ?? '').localeCompare(right.time ?? ''));
}

async function accountFor(options: ReviewOptions, attempt: string, traces: Traces, logSince: number): Promise<Account> {
  const { intent, result, review, published } = traces;
  const begun = await options.attempts.get(beginningName(attempt));
  const beginning = readAttemptFile(begun);
  const ending = readAttemptFile<Ending>(await options.attempts.get(endingName(attempt)));
  const signed = published ? await options.outbox.read(published) : null;
  const decision = ending?.decision ?? decisionIn(signed);
  const logged = intent ?? result;
  const time = logged ? iso(logged.time) : (beginning?.time ?? decision?.issued_at ?? null);
  // Only a log that reaches back to an attempt can show, by having no intent, that nothing was sent.
  const isCovered = !(Date.parse(time ?? '') < logSince);
  const mayHaveSent = intent !== undefined || (beginning ? !isCovered : !!decision?.gate_nonce_sha256);

  const problems: string[] = [];
  if (traces.isRepeat)
    problems.push('its gate decision was dispatched before, so the nonce store has forgotten a nonce');
  if (intent && (!begun || sha256Hex(begun) !== intent.detail?.beginning)) problems.push(REQUEST_LOST);
  if ((result || ending) && !signed) problems.push('its signed decision is not in the outbox');
  if (result && signed && sha256Hex(signed) !== result.detail?.record)
    problems.push('its decision in the outbox is not the one in the log');
  if (!result && (ending || published) && isCovered) problems.push('its result is not in the log');
  return {
    attempt,
    requestId: beginning?.requestId ?? decision?.request_id ?? null,
    time,
    effect: result?.outcome ?? (!intent && ending ? ending.effect : mayHaveSent ? 'indeterminate' : 'not-run'),
    reasonCode: result?.reason ?? decision?.reason_code ?? null,
    nonce:
      intent || decision?.gate_nonce_sha256
        ? 'spent'
        : beginning && ending?.triedNonce !== false && (decision?.outcome ?? 'ERROR') === 'ERROR'
          ? 'unknown'
          : 'unspent',
    execution: !!decision?.execution_receipt_sha256,
    readback: !!decision?.post_readback_sha256,
    review: review ? { finding: review.reason as Finding, time: iso(review.time) } : null,
    problems,
  };
}

function decisionIn(bytes: Uint8Array | null): ExecutionDecision | undefined {
  try {
    const decision = parseDocument<ExecutionDecision>(bytes ?? '');
    return typeof decision.issued_at === 'string' ? decision : undefined;
  } catch {
    return undefined;
  }
}
