// What an application gives the gate for its high-impact actions.
import type { Effect, ResourceState } from '../dispatch/provider.js';
import type { PreviewSpec } from '../dispatch/request-bundle.js';
import type { DocumentSigner } from '../dispatch/signing.js';
import type { HandlerContext } from '../gate/flight.js';
import type { Awaitable } from '../ports.js';

/** The call that an action belongs to. */
export interface ActionContext extends Omit<HandlerContext, 'receiptId'> {
  /** The same in `plan` and `execute`, and never used for another action. Use it as an idempotency key. */
  requestId: string;
}

export interface Plan {
  /** Like the two versions, it has up to 256 letters, digits and "._:-". */
  resource: string;
  before: ResourceState;
  after: ResourceState;
  /** What approvers are shown of the effect. A profile with `preview: false` needs none. */
  summary?: string;
  /** By default `irreversible`. */
  reversibility?: PreviewSpec['reversibility'];
  /** For each kind that the profile lists: what was found. To refuse, throw. */
  evidence?: Record<string, object>;
}

/** Takes the place of a handler. If the profile is `remote`, only `plan` is used. */
export interface Provider<Args = never, Value = unknown> {
  /** What the action would do. It must change nothing. */
  plan(args: Args, context: ActionContext): Awaitable<Plan>;
  /** Reads the resource afresh. It must change nothing. */
  observe?(resource: string): Awaitable<ResourceState>;
  /**
   * In one atomic step: compares the resource with `precondition`, and acts only if they match. Null says that they
   * did not, and that nothing happened. To throw says that nobody knows.
   */
  execute?(
    args: Args,
    precondition: ResourceState,
    context: ActionContext,
  ): Awaitable<(Effect & { value?: Value }) | null>;
}

/** What only the application knows of the run. Each must be the same at dispatch as when approvers were asked. */
export interface Run {
  /** The revision of the caller's credentials, never the credentials. */
  token: string;
  /** The revision of the grant under which the agent acts. */
  delegation: string;
  /** The agent's plan, or a name for it, and the step that this call is. */
  plan: string;
  step: string;
  /** Those whom the task passed through. None of them may approve. */
  delegates?: string[];
}

export interface ApprovalOptions {
  /** The run as it is at this moment. It is asked again right before the action is sent. A missing value denies. */
  context?: ((call: ActionContext) => Awaitable<Partial<Run> | undefined>) | undefined;
  /** Each takes the place of the file of the service key that has its public key. */
  signers?: DocumentSigner[] | undefined;
  /** For each call to a provider or to `context`. By default 10,000. */
  timeoutMs?: number | undefined;
}
