// One throwaway deployment on the providers under test, and a record of all that its gates ran and gave out.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { join } from 'node:path';
import { inspect } from 'node:util';
import type { Signer } from '../../portable/signer.js';
import { DEFAULT_DEADLINE_MS, type Surroundings } from '../evidence/coordinator.js';
import { requireState } from '../evidence/state.js';
import type { CallOptions } from '../gate/call.js';
import { commitChannel, decisionChannel, modeChannel } from '../gate/channels.js';
import { wrap } from '../gate/envelopes.js';
import type { Handler, HandlerContext } from '../gate/flight.js';
import { Gate, type Handlers } from '../gate/gate.js';
import type { Site } from '../gate/normal-forms.js';
import { forHuman } from '../gate/projections.js';
import type { CallResult, ReceiptRef } from '../gate/results.js';
import { type Layout, projectLayout } from '../layout.js';
import { bundleLoader } from '../measured/load.js';
import { nodePlatform } from '../platform.js';
import type { Providers, StreamState } from '../ports.js';
import { localProviders } from '../providers/local.js';
import { realDisk } from '../providers/real-disk.js';
import { nodeTimers } from '../timers.js';
import { type Faults, interpose, type Trace } from './faults.js';
import type { Isolated, Plan, Vector } from './options.js';
import { linesOfLog, receiptId } from './reading.js';
import type { Planted } from './secrets.js';

const CHANNELS = [commitChannel, decisionChannel, modeChannel].map(({ name }) => name);

export type RigSigners = Record<'receipt' | 'recovery' | 'approver', Signer>;

export interface Setting extends Pick<Plan, 'handlers' | 'providers'> {
  isolated: Isolated;
  site: Site;
  planted: Planted;
  signers: RigSigners;
}

/** What a process saw, in a form that another can be sent. */
export interface Observed {
  runs: { receiptId: string; args: string }[];
  receipts: ReceiptRef[];
  outputs: [place: string, text: string][];
  problems: string[];
}

export class Broken extends Error {}

export function expect(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new Broken(otherwise);
}

export const layoutIn = ({ id, dir }: Isolated): Layout => ({
  ...projectLayout(dir),
  deployment: id,
  state: join(dir, 'state'),
  keys: join(dir, 'keys'),
});

export class Rig {
  faults: Faults = {};
  readonly trace: Trace = { attempts: { primary: 0, fallback: 0 }, advancedTo: 0 };
  readonly observed: Observed = { runs: [], receipts: [], outputs: [], problems: [] };
  /** As the factory gave them, with no fault in between. */
  providers!: Providers;
  /** The one opened last. */
  gate!: Gate;
  /** The fault that the log must show at the end, if the scenario damaged it. */
  expectedFault: string | undefined;
  readonly #gates: Gate[] = [];
  #isConnected = false;
  #calls = 0;
  readonly #loadBundle = bundleLoader();
  readonly #listen = (message: unknown, name: string | symbol): void => {
    this.observed.outputs.push([
      `the channel ${String(name)}`,
      inspect(message, { depth: null, maxStringLength: null }),
    ]);
  };

  constructor(readonly setting: Setting) {}

  async connect(): Promise<void> {
    const { isolated, providers } = this.setting;
    const usual = localProviders(realDisk, layoutIn(isolated));
    this.providers = providers ? await providers(usual, isolated) : usual;
    this.#isConnected = true;
    for (const name of CHANNELS) subscribe(name, this.#listen);
  }

  async disconnect(): Promise<void> {
    if (!this.#isConnected) return;
    this.#isConnected = false;
    try {
      await this.closeGates();
      await this.providers.close();
    } finally {
      for (const name of CHANNELS) unsubscribe(name, this.#listen);
    }
  }

  /** Without `heals` it has no recovery key, so a stream that should be blocked stays so and can be seen to be. */
  surroundings(heals = false): Surroundings {
    const { signers, planted } = this.setting;
    const held = heals ? [signers.receipt, signers.recovery] : [signers.receipt];
    return {
      providers: interpose(this.providers, () => this.faults, this.trace, [planted.content, ...planted.given].join()),
      keyring: ({ key }) => held.find(({ publicKey }) => publicKey === key),
      platform: nodePlatform(),
      clock: { now: () => (this.faults.clock ? Number.NaN : Date.now()) },
      timers: nodeTimers,
      deadlineMs: DEFAULT_DEADLINE_MS,
    };
  }

  async open(heals = false): Promise<Gate> {
    const { handlers, site } = this.setting;
    this.gate = await Gate.open(this.surroundings(heals), site, {} as Handlers, async (authority) => {
      const real = new Map([...(await this.#loadBundle(authority)), ...Object.entries(handlers)]);
      return new Map([...authority.operations.keys()].map((name) => [name, this.#handle.bind(this, real.get(name))]));
    });
    this.#gates.push(this.gate);
    return this.gate;
  }

  async closeGates(): Promise<void> {
    for (const gate of this.#gates.splice(0)) await gate.close();
  }

  /** Lifts every fault, and leaves only what the providers have stored. */
  async reopen(heals = false): Promise<void> {
    await this.closeGates();
    this.faults = {};
    await this.open(heals);
  }

  async stream(): Promise<StreamState> {
    return requireState(await this.providers.state.read()).stream;
  }

  /** The arguments are taken before this returns. */
  async call(vector: Vector, gate: Gate = this.gate): Promise<CallResult> {
    const result = await gate.call(vector.operation, vector.args, this.#optionsOf(vector));
    const { outputs, receipts } = this.observed;
    // The value is the handler's own, and the caller's to have.
    outputs.push(['a result', JSON.stringify({ ...result, value: undefined })]);
    outputs.push(["a person's projection", JSON.stringify(forHuman(result))]);
    if (result.receipt) receipts.push(result.receipt);
    return result;
  }

  verdictOf(vector: Vector): { verdict: string; reason: string } {
    return this.gate.check(vector.operation, vector.args, this.#optionsOf(vector));
  }

  /** Leaves the vector so that its next call would run: approved, if the policy asks for that. */
  async clear(vector: Vector): Promise<void> {
    const { verdict, reason } = this.verdictOf(vector);
    expect(verdict === 'allow' || verdict === 'ask', `the vector is not permitted: ${verdict} (${reason})`);
    if (verdict === 'allow') return;
    const asked = await this.call(vector);
    expect(asked.status === 'pending', `a call that needs approval was ${asked.status} (${asked.reason})`);
    await this.gate.approve(asked.requestId, this.setting.signers.approver);
  }

  #optionsOf({ agent, subject, tenant, purpose }: Vector): CallOptions {
    const { content, identity } = this.setting.planted;
    // A session of its own, so that no call is judged by the taints of the one before.
    const session = `${identity}-${process.pid}-${this.#calls++}`;
    return { agent, subject, tenant, purpose, session, inputs: [wrap(content)] };
  }

  async #handle(handler: Handler | undefined, args: unknown, context: HandlerContext): Promise<unknown> {
    const { planted } = this.setting;
    const { advancedTo } = this.trace;
    this.observed.runs.push({ receiptId: context.receiptId, args: JSON.stringify(args) });
    const stream = await this.stream();
    const lines = await linesOfLog(this.providers.log(stream.id, 'primary'));
    const line = lines.find((candidate) => receiptId(candidate) === context.receiptId);
    const { event, seq } = JSON.parse(line ?? '{}');
    if (!(event === 'allow' && seq < Math.min(advancedTo, stream.primary.size)))
      this.observed.problems.push('a handler ran before its receipt was in the log with protected state past it');
    if (this.faults.handler) throw new Error(planted.content);
    return handler ? handler(args as never, context) : planted.content;
  }
}
