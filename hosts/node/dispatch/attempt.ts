// One attempt to carry out an approved action (AID-H-018.006), from the first check to the readback.
import { randomBytes } from 'node:crypto';
import { Event } from '../../../core/codes.js';
import { fromUtf8, toUtf8 } from '../../portable/bytes.js';
import { type Files, type Judgement, type Packed, pack, type Question } from '../../portable/dispatch/judge.js';
import type { Outcome } from '../../portable/formats.js';
import { sha256Hex } from '../digest.js';
import { Deadline } from '../evidence/deadline.js';
import type { Clock } from '../ports.js';
import { nodeTimers } from '../timers.js';
import { beginningName, beginningOf } from './attempt-files.js';
import { parseDocument } from './canonical.js';
import { newChecker } from './checker.js';
import { CONTROL, type ExecutionDecision, REQUEST_ID, requestPaths } from './formats.js';
import type { DispatcherOptions, DispatchRequest } from './ports.js';
import { Conversation, type Route, refusesPrecondition } from './route.js';
import { isKeyOf, signatureBundle } from './signing.js';
import { controlSnapshot, requestSnapshot, sameFiles } from './snapshot.js';
import { requirePass, Stop } from './stop.js';
import { timeOn } from './time.js';

export const DEFAULT_TIMEOUT_MS = 10_000;
/** A spent nonce outlasts its decision by this much, so that a clock that is set back does not revive it. */
const NONCE_MARGIN_MS = 86_400_000;

/** The time and the execution context, read together. */
type Moment = Required<Pick<Question, 'now' | 'live'>>;

export class Attempt {
  /** It salts every digest of this attempt that the log holds, so the log has only `name`. */
  readonly id = randomBytes(24).toString('base64url');
  readonly name = sha256Hex(this.id);
  readonly requestId: string | null;
  readonly clock: Clock;
  readonly deadline: Deadline;
  readonly facts: Partial<Omit<ExecutionDecision, 'outcome' | 'reason_code'>> = {};
  effect: Outcome = 'not-run';
  triedNonce = false;
  value: unknown;
  live: object | undefined;
  conversation: Conversation | undefined;
  /** The request's files, until they have been stored. */
  unsaved: Files | undefined;
  readonly #check = newChecker();
  #control: Files = {};
  #own: Files = {};
  /** Both of those. */
  #packed!: Packed;
  /** The last verdict that the bundle is good, and its time. */
  #authorized!: Judgement;
  #since = '';

  constructor(
    readonly options: DispatcherOptions,
    readonly request: DispatchRequest,
  ) {
    const { requestId } = request;
    this.requestId = typeof requestId === 'string' && REQUEST_ID.test(requestId) ? requestId : null;
    this.clock = options.clock ?? Date;
    this.deadline = new Deadline(nodeTimers, options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  }

  /** Returns only if the action was carried out and read back. */
  async run(): Promise<void> {
    const { request, requestId, deadline } = this;
    if (requestId === null) throw new Stop('FAIL', 'request_id_invalid');
    const given = typeof request.files === 'function' ? await deadline.within('inbox', request.files()) : request.files;
    this.#own = requestSnapshot(given, requestId);
    this.unsaved = this.#own;
    this.#control = await this.#readControl();
    this.#packed = pack({ ...this.#control, ...this.#own });
    const moment = await this.#readMoment();

    // The bundle is judged while the disk takes the beginning. What is wrong with the bundle is reported first.
    const signed = this.#signBeginning(moment.now);
    const stored = signed.then((bytes) => this.#storeBeginning(bytes));
    const routed = Promise.allSettled([signed]).then(() => this.#authorizeAndRoute(moment, requestId));
    await Promise.allSettled([routed, stored]);
    const { conversation, route } = await routed;
    const beginning = await stored;

    const before = await conversation.observe(route);
    const acceptBefore = () =>
      conversation.accept(before.reply, { stage: 'observation', asked: before.asked, ...this.#times() });
    this.facts.pre_observation_sha256 = (await acceptBefore()).digest;
    await this.#authorizeAgain();
    await this.#spendNonce();
    await this.#recordIntent(beginning);
    // Both of those may have waited, for a lock or a disk.
    await acceptBefore();
    await this.#authorizeAgain();
    await this.#send(conversation, route);
  }

  #times(): { since: string; now: string } {
    return { since: this.#since, now: timeOn(this.clock) };
  }

  async #readControl(): Promise<Files> {
    return controlSnapshot(await this.deadline.within('control source', this.options.control()));
  }

  async #readMoment(): Promise<Moment> {
    this.live = { ...(await this.deadline.within('execution context', this.request.context?.())) };
    return { live: this.live, now: timeOn(this.clock) };
  }

  async #authorize(files: Packed, moment: Moment): Promise<void> {
    const question = { stage: 'dispatch', requestId: this.requestId as string, ...moment } as const;
    const judgement = await this.#check(files, question);
    Object.assign(this.facts, judgement);
    this.#authorized = requirePass(judgement);
    this.#since = moment.now;
    if (this.request.signal?.aborted) throw new Stop('FAIL', 'dispatch_aborted');
  }

  async #authorizeAndRoute(moment: Moment, requestId: string): Promise<{ conversation: Conversation; route: Route }> {
    const { deadline } = this;
    await this.#authorize(this.#packed, moment);
    const files = { ...this.#control, ...this.#own };
    const conversation = new Conversation(this.#check, files, requestId, deadline.milliseconds);
    this.conversation = conversation;
    return { conversation, route: await deadline.within('route', conversation.route(this.options.routes)) };
  }

  /** With the clock, the control documents and the execution context all read afresh. */
  async #authorizeAgain(): Promise<void> {
    const control = await this.#readControl();
    const isSame = sameFiles(control, this.#control);
    await this.#authorize(isSame ? this.#packed : pack({ ...control, ...this.#own }), await this.#readMoment());
    if (!isSame) throw new Stop('FAIL', 'control_documents_changed');
  }

  /** Shows that a decision can be signed and published. Gives what a reconciliation needs. */
  async #signBeginning(time: string): Promise<Uint8Array> {
    const { outbox, signer } = this.options;
    const published = this.#control[CONTROL.executionKey];
    if (!(published instanceof Uint8Array && isKeyOf(signer, fromUtf8(published)))) {
      throw new Stop('ERROR', 'execution_key_mismatch', `the signing key is not the one in ${CONTROL.executionKey}`);
    }
    await this.deadline.within('outbox', outbox.prepare());
    const beginning = toUtf8(`${JSON.stringify(beginningOf(this, this.#own, time))}\n`);
    const signature = await this.deadline.within('signer', signatureBundle(signer, beginning));
    return Buffer.concat([beginning, toUtf8(`${signature}\n`)]);
  }

  /** Gives its digest. */
  async #storeBeginning(bytes: Uint8Array): Promise<string> {
    await this.deadline.within('attempt store', this.options.attempts.put(beginningName(this.name), bytes));
    this.unsaved = undefined;
    return sha256Hex(bytes);
  }

  async #spendNonce(): Promise<void> {
    const decision = this.#own[requestPaths(this.requestId as string).decision] as Uint8Array;
    const digest = sha256Hex(parseDocument<{ gate_nonce: string }>(decision).gate_nonce);
    const now = Math.floor(this.clock.now());
    const until = now + Math.ceil((this.#authorized.lifetime as number) / 1000) + NONCE_MARGIN_MS;
    this.triedNonce = true;
    const claim = this.options.nonces.claim([`h018:gate-consumed:${digest}`], until, now);
    if ((await this.deadline.within('nonce store', claim)) !== true) throw new Stop('FAIL', 'gate_nonce_replayed');
    this.facts.gate_nonce_sha256 = digest;
    this.facts.gate_consumed_at = timeOn(this.clock);
  }

  async #recordIntent(beginning: string): Promise<void> {
    // The decision's nonce salts its digest.
    const detail = { attempt: this.name, beginning, decision: this.facts.gate_decision_sha256 };
    try {
      await this.deadline.within(
        'log',
        this.options.log.record({ ...this.request.call, event: Event.DISPATCH_INTENT, detail }),
      );
    } catch (error) {
      throw new Stop('ERROR', 'intent_not_recorded', (error as Error)?.message);
    }
  }

  async #send(conversation: Conversation, route: Route): Promise<void> {
    const { facts } = this;
    const sent = {
      gate_decision_sha256: facts.gate_decision_sha256 as string,
      pre_observation_sha256: facts.pre_observation_sha256 as string,
    };
    this.effect = 'indeterminate';
    const reply = await conversation.execute(route, sent);
    if (refusesPrecondition(reply)) this.effect = 'failed';
    const receipt = await conversation.accept(reply, { stage: 'execution', asked: sent, ...this.#times() });
    facts.execution_receipt_sha256 = receipt.digest;

    const after = await conversation.observe(route, { id: receipt.effect_id as string, receipt: receipt.digest });
    const readback = await conversation.accept(after.reply, {
      stage: 'observation',
      asked: after.asked,
      ...this.#times(),
    });
    facts.post_readback_sha256 = readback.digest;
    this.effect = 'completed';
    this.value = reply.value;
  }
}
