// How the dispatcher reaches the world, besides the gate's own `Clock`, `NonceStore` and `Blobs`.
import type { Files } from '../../portable/dispatch/judge.js';
import type { Note, Receipt } from '../../portable/formats.js';
import type { Awaitable, Blobs, Clock, NonceStore } from '../ports.js';
import type { LiveContext } from './formats.js';
import type { Routes } from './route.js';
import type { DocumentSigner } from './signing.js';
import type { ControlSource } from './snapshot.js';

/** The run as it is at this moment. It must not take its answer from the bundle. A value that it leaves out denies. */
export type ExecutionContext = () => Awaitable<Partial<LiveContext> | undefined>;

export interface DispatchLog {
  /** Durable when it resolves. */
  record(note: Note): Promise<void>;
}

/** No name is written twice, and a write is durable when it resolves. Any `Blobs` will do. */
export type AttemptStore = Pick<Blobs, 'get' | 'put' | 'list'>;

/** Where signed execution decisions go. A name is a file name without `.json`. */
export interface Outbox {
  /** Throws if a decision could not be published now. */
  prepare(): Awaitable<void>;
  /** Atomic and durable. Gives where the decision is. */
  publish(name: string, decision: Uint8Array, signature: string): Promise<string>;
  names(): Awaitable<string[]>;
  /** Null unless both the decision and its signature are there. */
  read(name: string): Awaitable<Uint8Array | null>;
}

export interface DispatcherOptions {
  control: ControlSource;
  routes: Routes;
  nonces: NonceStore;
  log: DispatchLog;
  /** Private. It keeps each attempt's request, live context and replies, to which the log only commits. */
  attempts: AttemptStore;
  outbox: Outbox;
  /** Signs execution decisions. Its public key is the control folder's `keys/h018-execution.pub`. */
  signer: DocumentSigner;
  clock?: Clock | undefined;
  /** For each exchange with a provider, and each call to any of the above. By default 10,000. */
  timeoutMs?: number | undefined;
}

export interface DispatchRequest {
  requestId: string;
  /** Those under `inbox/REQUEST_ID/`. Any others are ignored. */
  files: Files | (() => Awaitable<Files>);
  /** Without it, a bundle that has an execution context is refused. */
  context?: ExecutionContext | undefined;
  /** Stops the attempt, unless the action has been sent. */
  signal?: AbortSignal | undefined;
  /** Ties the log's entries to a call through the gate. */
  call?: Pick<Receipt, 'allow' | 'allowSeq' | 'operation' | 'request'> | undefined;
}
