// Runs an attempt, and puts its end on record in the log, the outbox and the attempt store, whatever that end was.
import { Event } from '../../../core/codes.js';
import { toUtf8 } from '../../portable/bytes.js';
import type { GateOutcome } from '../../portable/dispatch/judge.js';
import type { Outcome } from '../../portable/formats.js';
import { sha256Hex } from '../digest.js';
import { Attempt } from './attempt.js';
import { beginningOf, type Ending, endingName, outboxName } from './attempt-files.js';
import { canonicalBytes } from './canonical.js';
import { ESTABLISHED, type ExecutionDecision } from './formats.js';
import type { DispatcherOptions, DispatchRequest } from './ports.js';
import { signatureBundle } from './signing.js';
import { DEPENDENCY_ERROR, Stop } from './stop.js';
import { timeOn } from './time.js';

export interface Dispatched {
  outcome: GateOutcome;
  reasonCode: string;
  /** Whether the action happened. Only `not-run` and `failed` say that it did not. */
  effect: Outcome;
  /** More about the reason, for a person. */
  detail: string | null;
  /** What a local executor returned, once the action is `completed`. */
  value: unknown;
  /** The attempt's name in the log. */
  attempt: string;
  decision: ExecutionDecision;
  sha256: string;
  /** Where the signed decision is. Null if it could not be published. */
  published: string | null;
  /** Each record of the end that could not be written, and why. */
  unrecorded: string[];
}

/** Sends the action at most once. It throws only if the clock does: everything else is an outcome. */
export async function dispatch(options: DispatcherOptions, request: DispatchRequest): Promise<Dispatched> {
  const attempt = new Attempt(options, request);
  const stop = await attempt.run().then(
    () => undefined,
    (error) => (error instanceof Stop ? error : new Stop('ERROR', DEPENDENCY_ERROR, String(error?.message ?? error))),
  );
  const decision = decisionOf(attempt, stop);
  const { outcome, reason_code: reasonCode } = decision;
  const { name, effect, value, deadline } = attempt;
  const bytes = canonicalBytes(decision);
  const sha256 = sha256Hex(bytes);
  const detail = stop?.detail ?? null;
  const unrecorded: string[] = [];

  async function keep<Result>(place: string, write: () => Promise<Result>): Promise<Result | null> {
    try {
      return await deadline.within(place, write());
    } catch (error) {
      unrecorded.push(`${place}: ${(error as Error)?.message}`);
      return null;
    }
  }
  const note = { ...request.call, event: Event.DISPATCH_RESULT, outcome: effect, reason: reasonCode };
  const [published] = await Promise.all([
    keep('outbox', async () => {
      const signature = await signatureBundle(options.signer, bytes);
      return options.outbox.publish(outboxName(attempt.requestId, attempt.id), bytes, signature);
    }),
    keep('log', () => options.log.record({ ...note, detail: { attempt: name, record: sha256 } })),
    keep('attempt store', () => {
      const replies = attempt.conversation?.replies ?? [];
      const ending: Ending = {
        ...beginningOf(attempt, attempt.unsaved ?? {}, decision.issued_at),
        effect,
        triedNonce: attempt.triedNonce,
        detail,
        decision,
        replies,
      };
      return options.attempts.put(endingName(name), toUtf8(`${JSON.stringify(ending)}\n`));
    }),
  ]);
  return { outcome, reasonCode, effect, detail, value, attempt: name, decision, sha256, published, unrecorded };
}

function decisionOf({ id, requestId, facts, clock }: Attempt, stop: Stop | undefined): ExecutionDecision {
  const established = Object.fromEntries(ESTABLISHED.map((field) => [field, facts[field] ?? null]));
  return {
    schema_version: 'aidefend.h018.execution_decision.v2',
    control: 'AID-H-018.006',
    execution_decision_id: id,
    request_id: requestId,
    outcome: stop?.outcome ?? 'PASS',
    reason_code: stop?.reasonCode ?? 'execution_and_readback_verified',
    ...(established as Pick<ExecutionDecision, (typeof ESTABLISHED)[number]>),
    artifact_population_count: facts.artifact_population_count ?? 0,
    issued_at: timeOn(clock),
  };
}
