// The gate's stage for several approvals. It starts where the kernel has said `ask`, and works outside the log's lock:
// it plans a new request; or has a complete one judged by issuer and replay verifier, allowed, and then dispatched.
import { isDeepStrictEqual } from 'node:util';
import { Reason } from '../../../core/codes.js';
import { toUtf8 } from '../../portable/bytes.js';
import type { Files } from '../../portable/dispatch/judge.js';
import type { Outcome } from '../../portable/formats.js';
import { sha256Hex } from '../digest.js';
import { type Account, accountForAll } from '../dispatch/accounts.js';
import { isLocalProvider } from '../dispatch/control.js';
import { readHistory } from '../dispatch/deployment-ports.js';
import { dispatch } from '../dispatch/dispatcher.js';
import { type ActionPlan, CONTROL, requestPaths } from '../dispatch/formats.js';
import { issueDecision, replayDecision } from '../dispatch/issuer.js';
import { type ExecutorOptions, localRoute } from '../dispatch/provider.js';
import { type Reconciliation, reconcile } from '../dispatch/reconcile.js';
import type { Routes } from '../dispatch/route.js';
import { Stop } from '../dispatch/stop.js';
import type { Coordinator } from '../evidence/coordinator.js';
import { type Call, withhold } from '../gate/call.js';
import type { ReceiptRef } from '../gate/results.js';
import { requestIdOf, type Waiting } from '../gate/waiting.js';
import { Action, type Setting } from './action.js';
import { asTexts, controlOf } from './control.js';
import { Fittings, type StageOptions } from './fittings.js';
import { identifierOf } from './names.js';
import { actionOf, argumentsOf, bundleOf, missingSeats, type Papers } from './papers.js';
import type { Provider } from './provider.js';
import { type Gathered, Quorums } from './quorums.js';

/** Carries the action out, once its allow is durable. `given` is its value, or else the cause. It never rejects. */
export type Passage = (
  allow: ReceiptRef,
  until: number,
) => Promise<{ outcome: Outcome; reason: string; given: unknown }>;

export class Stage {
  readonly #quorums: Quorums;
  readonly #setting: Setting;

  constructor(
    private readonly coordinator: Coordinator,
    private readonly waiting: Waiting,
    private readonly providers: ReadonlyMap<string, Provider>,
    options: StageOptions,
  ) {
    this.#quorums = new Quorums(coordinator, waiting);
    this.#setting = { coordinator, options, fittings: new Fittings(coordinator, options), clock: this.#quorums.clock };
  }

  /** Unless the call `waits`, it must be decided again: to be denied, to get a new request, or to get its allow. */
  async advance(call: Call): Promise<'waits' | 'again' | Passage> {
    const quorums = this.#quorums;
    const id = call.request.waiting as string;
    try {
      const action = new Action(this.#setting, call, this.providers.get(call.request.operation as string));
      const entry = await quorums.entry(id);
      const salt = entry && (await this.waiting.request(entry))?.salt;
      if (entry && salt && requestIdOf(salt, entry.key) === id) {
        const actionId = action.authority.bind(entry.key, salt);
        if (!quorums.hasBundle(entry)) return (await quorums.begin(await action.draw(actionId))) ? 'waits' : 'again';
        if (entry.answered) return 'again';
        const gathered = await quorums.read(entry);
        if (gathered) {
          const plan = await this.#planOf(gathered.papers, call, actionId);
          if (missingSeats(gathered.papers).length === 0) return await this.#issue(action, gathered, plan, salt);
          // Approvals also seem to be missing from a request that another call is removing.
          return (await quorums.entry(id)) ? 'waits' : 'again';
        }
      }
      await quorums.discard(id);
    } catch (error) {
      withhold(call, error, error instanceof Stop ? error.reasonCode : undefined);
      // Nobody could answer a request that has no bundle.
      await quorums.discard(id, (entry) => !quorums.hasBundle(entry));
    }
    return 'again';
  }

  async reconcile(close?: string[]): Promise<Reconciliation> {
    const routes = this.#routes(() => null);
    return reconcile({ ...this.#setting.fittings.ports, routes }, await readHistory(this.coordinator, 'gate'), close);
  }

  async accounts(): Promise<Account[]> {
    const routes = this.#routes(() => null);
    return accountForAll({ ...this.#setting.fittings.ports, routes }, await readHistory(this.coordinator, 'gate'));
  }

  close(): void {
    this.#setting.fittings.remote.close();
  }

  /** The stored action plan, if it is this very call's. */
  async #planOf(papers: Papers, call: Call, actionId: string): Promise<ActionPlan> {
    try {
      const plan = actionOf(papers);
      if (plan.action_id === actionId && isDeepStrictEqual(argumentsOf(plan), JSON.parse(call.argsText))) return plan;
    } catch {
      // Refused below, like any other change.
    }
    await this.#quorums.discard(call.request.waiting as string);
    throw new Stop('FAIL', 'action_plan_not_this_request', 'the stored action plan is not the one for this call');
  }

  async #issue(action: Action, { papers, approvals }: Gathered, plan: ActionPlan, salt: string): Promise<Passage> {
    const { fittings, clock } = this.#setting;
    const { ports } = fittings;
    const { requestId } = action.context;
    // Whatever is missing on this machine is found before the approvals are spent.
    await action.run();
    const [gate, replay, execution] = [action.party('gate'), action.party('replay'), action.party('execution')];
    const control = controlOf(action.authority);
    const name = plan.state_binding.provider_profile;
    await this.#routes(() => null)(JSON.parse(control[CONTROL.providers] as string).providers[name], name);

    // The application's part is what the approvers were shown. The gate's own is new with each decision.
    const bundle = bundleOf(papers, clock);
    await action.signed(
      bundle.addContext(action.party('identity'), action.contextOf(papers.terms.run, plan.task_id, plan.target)),
    );
    const files: Files = Object.assign(bundle.files, approvals);
    const decision = await issueDecision({ ...ports, signer: gate.signer }, bundle);
    Object.assign(files, decision.files);
    const verdict =
      decision.outcome === 'PASS' ? await replayDecision({ ...ports, signer: replay.signer }, bundle) : decision;
    Object.assign(files, verdict.files);
    const digest = sha256Hex(files[requestPaths(requestId).decision] as Uint8Array);
    const kept = { '@format': 'forewrit-decided/1', terms: papers.terms, files: asTexts(files) };
    await this.coordinator.deadline.within(
      'attempt store',
      ports.attempts.put(`decision-${digest}.json`, toUtf8(JSON.stringify(kept))),
    );
    // After an ERROR the approvals may be unspent. If they are not, the next decision says so.
    if (decision.outcome !== 'ERROR') await this.#quorums.discard(requestId);
    if (verdict.outcome !== 'PASS')
      throw Object.assign(new Stop(verdict.outcome, verdict.reasonCode), { cause: verdict.cause });
    action.call.request.dispatch = { action: plan.action_id, salt, decision: digest };

    return async (allow, until) => {
      const { call, context, provider } = action;
      let thrown: unknown;
      const routes = this.#routes(async (_, precondition) => {
        try {
          return await (provider as Required<Provider>).execute(call.args as never, precondition, context);
        } catch (error) {
          thrown = error;
          throw error;
        }
      });
      const live = async () => {
        const current = action.contextOf(await action.run(), plan.task_id, plan.target);
        // A lease that ends on the way takes the scope with it.
        return clock.now() < until ? current : { ...current, effective_scope: [] };
      };
      const tie = { allow: allow.id, allowSeq: allow.seq, operation: context.operation, request: requestId };
      const { effect, reasonCode, detail, value } = await dispatch(
        { ...ports, routes, signer: execution.signer },
        { requestId, files, context: live, signal: call.signal, call: tie },
      );
      if (effect === 'completed') return { outcome: effect, reason: Reason.APPROVED, given: value };
      return { outcome: effect, reason: reasonCode, given: thrown ?? new Error(detail ?? reasonCode) };
    };
  }

  #routes(execute: ExecutorOptions['execute']): Routes {
    const { fittings, clock } = this.#setting;
    return (record, name) => {
      if (!isLocalProvider(record)) return fittings.remote(record, name);
      const [, provider] = [...this.providers].find(([operation]) => identifierOf(operation) === name) ?? [];
      const observe = provider?.observe?.bind(provider);
      if (!observe) throw new Error(`the provider of ${name} is in the application. Call gate.reconcile() there`);
      const { authority } = this.coordinator;
      return localRoute(
        { party: fittings.party(authority, 'observer'), observe: (resource) => observe(resource), clock },
        { party: fittings.party(authority, 'executor'), execute, clock },
      );
    };
  }
}
