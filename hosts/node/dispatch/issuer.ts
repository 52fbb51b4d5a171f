// The issuing side (AID-H-018.003): the gate decision, and its replay by a verifier with a key of its own.
import { randomBytes } from 'node:crypto';
import { type Files, type GateOutcome, type Judgement, pack, type Question } from '../../portable/dispatch/judge.js';
import { sha256Hex } from '../digest.js';
import { DEFAULT_DEADLINE_MS } from '../evidence/coordinator.js';
import { Deadline } from '../evidence/deadline.js';
import type { Clock, NonceStore } from '../ports.js';
import { nodeTimers } from '../timers.js';
import { canonicalBytes } from './canonical.js';
import { newChecker } from './checker.js';
import { requestPaths } from './formats.js';
import { type DocumentSigner, signedFiles } from './signing.js';
import { type ControlSource, controlSnapshot, requestSnapshot } from './snapshot.js';
import { DEPENDENCY_ERROR } from './stop.js';
import { formatTime, readClock } from './time.js';

const CONTROL_ID = 'AID-H-018.003';
/** Covers the difference between the clocks of two issuers. */
const CLAIM_MARGIN_MS = 60_000;

export interface VerifierOptions {
  control: ControlSource;
  signer: DocumentSigner;
  clock?: Clock | undefined;
  /** How long the control source, the nonce store and the signer may each take. By default 5,000. */
  timeoutMs?: number | undefined;
}

export interface IssuerOptions extends VerifierOptions {
  nonces: NonceStore;
}

export interface Issued {
  outcome: GateOutcome;
  reasonCode: string;
  /** The signed document and its `.sig`, to be added to the request's files. */
  files: Files;
  /** What lay behind an ERROR. */
  cause?: unknown;
}

type Request = { requestId: string; files: Files };
type Judged = Judgement & { cause?: unknown };

const deadlineOf = (options: VerifierOptions): Deadline =>
  new Deadline(nodeTimers, options.timeoutMs ?? DEFAULT_DEADLINE_MS);

async function judgeRequest(options: VerifierOptions, own: Files, question: Question): Promise<Judged> {
  try {
    const control = controlSnapshot(await deadlineOf(options).within('control source', options.control()));
    return await newChecker()(pack({ ...control, ...own }), question);
  } catch (cause) {
    return { outcome: 'ERROR', reason_code: DEPENDENCY_ERROR, cause };
  }
}

async function issue(options: VerifierOptions, path: string, judged: Judged, document: object): Promise<Issued> {
  const files = await deadlineOf(options).within('signer', signedFiles(path, options.signer, canonicalBytes(document)));
  return { outcome: judged.outcome, reasonCode: judged.reason_code, files, cause: judged.cause };
}

/** Signs a `gate_decision.v3` whatever the outcome, and throws only if it cannot. A PASS uses up the approvals. */
export async function issueDecision(options: IssuerOptions, { requestId, files }: Request): Promise<Issued> {
  const now = readClock(options.clock ?? Date);
  const own = requestSnapshot(files, requestId);
  let judged = await judgeRequest(options, own, { stage: 'issue', requestId, now: formatTime(now) });
  if (judged.outcome === 'PASS') judged = { ...judged, ...(await claimApprovals(options, judged, now)) };
  const passes = judged.outcome === 'PASS';
  return issue(options, requestPaths(requestId).decision, judged, {
    schema_version: 'aidefend.h018.gate_decision.v3',
    control: CONTROL_ID,
    decision_id: randomBytes(24).toString('base64url'),
    request_id: requestId,
    outcome: judged.outcome,
    reason_code: judged.reason_code,
    action_id: judged.action_id ?? null,
    action_sha256: judged.action_sha256 ?? null,
    policy_version: judged.policy_version ?? null,
    policy_sha256: judged.policy_sha256 ?? null,
    registry_sha256: judged.registry_sha256 ?? null,
    evidence_sha256s: judged.evidence_sha256s ?? [],
    evidence_population_sha256: judged.artifact_population_sha256 ?? null,
    evidence_population_count: judged.artifact_population_count ?? 0,
    approval_nonce_hashes: judged.approval_nonce_hashes ?? [],
    effect_preview_sha256: judged.effect_preview_sha256 ?? null,
    effect_summary_sha256: judged.effect_summary_sha256 ?? null,
    issued_at: formatTime(now),
    expires_at: formatTime(passes ? Math.min(now + (judged.lifetime as number), Number.MAX_SAFE_INTEGER) : now),
    gate_nonce: passes ? randomBytes(32).toString('base64url') : null,
  });
}

async function claimApprovals(options: IssuerOptions, judged: Judgement, now: number): Promise<Judged> {
  const approvals = (judged.approval_nonce_hashes as string[]).map((digest) => `h018:approval-nonce:${digest}`);
  const until = Math.ceil((now + (judged.evidence_lifetime as number)) / 1000) + CLAIM_MARGIN_MS;
  try {
    const claim = options.nonces.claim(
      [...approvals, `h018:action:${judged.action_sha256}`],
      until,
      Math.floor(now / 1000),
    );
    return (await deadlineOf(options).within('nonce store', claim)) === true
      ? { outcome: 'PASS', reason_code: 'all_gate_requirements_satisfied' }
      : { outcome: 'FAIL', reason_code: 'approval_nonce_or_action_replayed' };
  } catch (cause) {
    return { outcome: 'ERROR', reason_code: DEPENDENCY_ERROR, cause };
  }
}

/** Hashes and judges the files again, now with their decision, and signs a `gate_replay.v2` whatever the outcome. */
export async function replayDecision(options: VerifierOptions, { requestId, files }: Request): Promise<Issued> {
  const now = formatTime(readClock(options.clock ?? Date));
  const own = requestSnapshot(files, requestId);
  const paths = requestPaths(requestId);
  const decision = own[paths.decision];
  const judged = await judgeRequest(options, own, { stage: 'replay', requestId, now });
  return issue(options, paths.replay, judged, {
    schema_version: 'aidefend.h018.gate_replay.v2',
    control: CONTROL_ID,
    decision_sha256: decision instanceof Uint8Array ? sha256Hex(decision) : null,
    request_id: requestId,
    action_sha256: judged.action_sha256 ?? null,
    artifact_population_sha256: judged.artifact_population_sha256 ?? null,
    artifact_population_count: judged.artifact_population_count ?? 0,
    replay_outcome: judged.outcome,
    observed_at: now,
  });
}
