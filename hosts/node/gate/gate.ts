import { Reason } from '../../../core/codes.js';
import type { Explanation } from '../../portable/authority.js';
import { ForewritError } from '../../portable/errors.js';
import type { TrustFile, Verdict } from '../../portable/formats.js';
import type { Operation } from '../../portable/payloads.js';
import type { Signer } from '../../portable/signer.js';
import type { Reconciliation } from '../dispatch/reconcile.js';
import type { StageOptions } from '../embedded/fittings.js';
import type { Provider } from '../embedded/provider.js';
import type { Stage } from '../embedded/stage.js';
import { signsReceipts } from '../evidence/commit.js';
import { Coordinator, type Surroundings } from '../evidence/coordinator.js';
import { Healer } from '../evidence/healing.js';
import { CLOSED, describeHealth, type Health } from '../evidence/health.js';
import { Approvals, type PendingRequest } from './approvals.js';
import type { Workings } from './batch.js';
import { type Call, type CallOptions, spoil, takeCall, withhold } from './call.js';
import { type ModeMessage, modeChannel } from './channels.js';
import type { Handler } from './flight.js';
import { judgeNow, verdictNow } from './judge-now.js';
import type { Site } from './normal-forms.js';
import { Queue } from './queue.js';
import { type CallResult, refusal } from './results.js';
import { Sessions } from './sessions.js';
import { type CodeLoader, Toolbox } from './toolbox.js';
import { Waiting } from './waiting.js';
import { Watch } from './watch.js';

/** How long `close` waits for handlers that are still running. Their outcomes then stay unknown. */
const CLOSE_GRACE_MS = 30_000;

export type Handlers = Record<string, Handler>;

/** An operation with an approval profile has a provider in place of a handler. */
export type Toolset = Record<string, Handler | Provider>;

type FirstOf<Of extends unknown[]> = Of extends [] ? unknown : [Of[0]] extends [never] ? unknown : Of[0];

type ArgsOf<Of> = Of extends Handler
  ? FirstOf<Parameters<Of>>
  : Of extends Provider
    ? FirstOf<Parameters<Of['plan']>>
    : unknown;

type EffectValue<Effect> = Effect extends { value: infer Value } ? Value : unknown;

type ResultOf<Of> = Of extends Handler
  ? Awaited<ReturnType<Of>>
  : Of extends { execute(...args: never[]): infer Effect }
    ? EffectValue<NonNullable<Awaited<Effect>>>
    : unknown;

export interface ResumeOptions {
  /** If given, the request must be this agent's. */
  agent?: string | undefined;
  /** The session that gets the result, and so its taints. By default, the one that asked. */
  session?: string | undefined;
  signal?: AbortSignal | undefined;
}

export class Gate<Tools extends Toolset = Handlers> {
  readonly #workings: Workings;
  readonly #toolbox: Toolbox;
  readonly #queue: Queue;
  readonly #watch: Watch;
  readonly #approvals: Approvals;
  readonly #stageOptions: StageOptions | undefined;
  #stage: Promise<Stage> | undefined;
  #closing: Promise<void> | undefined;
  #lastMode = '';

  private constructor(
    coordinator: Coordinator,
    site: Site,
    handlers: Tools,
    code: CodeLoader | undefined,
    stageOptions: StageOptions | undefined,
  ) {
    this.#stageOptions = stageOptions;
    const { providers, deadline } = coordinator;
    const waiting = new Waiting(providers.waiting, deadline);
    this.#workings = {
      coordinator,
      site,
      waiting,
      healer: new Healer(coordinator),
      sessions: new Sessions(providers.sessions, deadline),
    };
    this.#toolbox = new Toolbox(handlers, coordinator.authority, code);
    this.#approvals = new Approvals(coordinator, waiting, site);
    this.#queue = new Queue(this.#workings, this.#toolbox, () => this.#loadStage());
    this.#queue.afterCommit = () => this.#publishMode();
    this.#watch = new Watch(this.#workings, this.#queue);
  }

  /** Verifies the newest log in full, and heals what needs no person. A stream that stays blocked still opens, and denies. */
  static async open<Tools extends Toolset>(
    surroundings: Surroundings,
    site: Site & { admit?(trust: TrustFile): void },
    handlers: Tools,
    code?: CodeLoader,
    stageOptions?: StageOptions,
  ): Promise<Gate<Tools>> {
    const coordinator = await Coordinator.open(surroundings, true);
    site.admit?.(coordinator.authority.trustFile);
    const gate = new Gate(coordinator, site, handlers, code, stageOptions);
    await gate.#toolbox.load(coordinator.authority);
    if (gate.#toolbox.error !== undefined) throw gate.#toolbox.error;
    // Such a gate could record nothing, and its first call would latch the stream that others share.
    if (!coordinator.signer(coordinator.authority, signsReceipts)) {
      throw new ForewritError(
        'KEY-MISSING',
        'this machine has no authorized receipt key. Restore it, pass its signer, or run `forewrit rotate receipt`',
      );
    }
    await coordinator.followLogs();
    await gate.#queue.commitSoon();
    await gate.#watch.start();
    return gate;
  }

  /** The operations of the signed policy, as the gate last read it. */
  get operations(): ReadonlyMap<string, Operation> {
    return this.#workings.coordinator.authority.operations;
  }

  /** Decides the call, makes its receipt durable, and only then runs its handler. It never rejects. */
  call<Name extends keyof Tools & string>(
    operation: Name,
    args: ArgsOf<Tools[Name]>,
    options: CallOptions,
  ): Promise<CallResult<ResultOf<Tools[Name]>>> {
    return this.#submit(takeCall(operation, args, options)) as Promise<CallResult<ResultOf<Tools[Name]>>>;
  }

  /** What policy says of a call. It records and permits nothing, and does not ask whether there is a handler. */
  check(operation: string, args: unknown, options: CallOptions): { verdict: Verdict; reason: string } {
    if (this.#closing) return { verdict: 'deny', reason: Reason.CLOSED };
    return verdictNow(this.#workings, takeCall(operation, args, options));
  }

  /** Like `check`, with the rules that matched and the argument at fault. It is for developers, not for models. */
  explain(operation: string, args: unknown, options: CallOptions): Explanation {
    return judgeNow(this.#workings, takeCall(operation, args, options));
  }

  /** As of the last commit, or of half a second ago. */
  health(): Health {
    const { coordinator, healer } = this.#workings;
    if (this.#closing) return CLOSED;
    return describeHealth(coordinator, this.#queue.error ?? (coordinator.isHealthy ? undefined : healer.error));
  }

  pending(): Promise<PendingRequest[]> {
    return this.#approvals.pending();
  }

  /**
   * Lets that one request run once, within an hour, under the policy that is active now. Where it has an approval
   * profile, this is one of its approvals: for `role`, or else for a role that the signer holds and that is missing.
   */
  approve(requestId: string, signer: Signer, { role }: { role?: string | undefined } = {}): Promise<void> {
    return this.#approvals.answer(requestId, signer, 'approve', role);
  }

  /** Denies that request for an hour. After that the agent may ask again. */
  reject(requestId: string, signer: Signer): Promise<void> {
    return this.#approvals.answer(requestId, signer, 'reject');
  }

  /** Judges a stored request afresh, as repeating its call would. It never rejects. */
  async resume(requestId: string, { agent, session, signal }: ResumeOptions = {}): Promise<CallResult> {
    const unknown = (cause: unknown, reason: string): Call => {
      const call: Call = { request: {}, argsText: '', args: undefined, signal: undefined, cause: undefined };
      spoil(call, cause, reason);
      return call;
    };
    try {
      const call = await this.#approvals.recall(requestId, { session, signal });
      return this.#submit(
        call && (agent === undefined || agent === call.request.agent)
          ? call
          : unknown(undefined, Reason.REQUEST_UNKNOWN),
      );
    } catch (error) {
      return this.#submit(unknown(error, Reason.EVIDENCE_UNAVAILABLE));
    }
  }

  /** Accounts for every high-impact action, and observes those whose effect is not known. It never sends one again. */
  async reconcile(close?: string[]): Promise<Reconciliation> {
    return (await this.#loadStage()).reconcile(close);
  }

  /** Forgets a session's taints. Call it only when nothing that the session saw can reach another call. */
  endSession(session: string): Promise<void> {
    return this.#workings.sessions.end(session);
  }

  /** Refuses new calls, waits for those in flight, and writes their outcomes. */
  close(): Promise<void> {
    this.#closing ??= this.#shutDown();
    return this.#closing;
  }

  #submit(call: Call): Promise<CallResult> {
    if (this.#closing) return Promise.resolve(refusal('denied', Reason.CLOSED, null));
    const lacksHandler = this.#toolbox.lacks(this.#workings.coordinator.authority, call.request.operation as string);
    if (lacksHandler) withhold(call, this.#toolbox.error, Reason.HANDLER_MISSING);
    return this.#queue.add(call);
  }

  async #loadStage(): Promise<Stage> {
    const options = this.#stageOptions;
    const { coordinator, waiting } = this.#workings;
    if (!options)
      throw new ForewritError(
        Reason.HANDLER_MISSING,
        'only a gate from openGate carries out an action that has an approval profile',
      );
    this.#stage ??= import('../embedded/stage.js').then(
      ({ Stage }) => new Stage(coordinator, waiting, this.#toolbox.providers, options),
    );
    return this.#stage;
  }

  async #shutDown(): Promise<void> {
    const { surroundings, providers } = this.#workings.coordinator;
    await new Promise<void>((resolve) => {
      const cancel = surroundings.timers.after(CLOSE_GRACE_MS, resolve);
      this.#queue.drained().then(resolve).then(cancel);
    });
    await this.#watch.stop();
    if (!this.#queue.isIdle) await this.#queue.commitSoon();
    if (this.#queue.owesReceipts) await this.#queue.commitSoon();
    this.#queue.stop();
    await this.#stage?.then(
      (stage) => stage.close(),
      () => {},
    );
    await this.#workings.coordinator.inTurn(() => providers.close());
  }

  #publishMode(): void {
    if (!modeChannel.hasSubscribers) return;
    const { ready, mode, reason, cause } = this.health();
    const current = [mode, reason, cause].join();
    if (current !== this.#lastMode) modeChannel.publish({ ready, mode, reason, cause } satisfies ModeMessage);
    this.#lastMode = current;
  }
}
