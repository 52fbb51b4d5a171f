// How the gate reaches the world. A provider may be slow, may fail and may lie: the coordinator puts a deadline on
// every call, reads back every write, and takes anything that it did not expect as a failure.
import type { Floors, Grant, TrustFile } from '../portable/formats.js';
import type { Signer } from '../portable/signer.js';

export type Awaitable<Value> = Value | Promise<Value>;

export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
}

/** Each gives a function that cancels it. */
export interface Timers {
  after(milliseconds: number, action: () => void): () => void;
  /** Like `after`, but does not keep the process alive. */
  idle(milliseconds: number, action: () => void): () => void;
  /** Once the work that is ready now has run. */
  soon(action: () => void): void;
}

export type LogKind = 'primary' | 'fallback';

export const LOG_KINDS: readonly LogKind[] = ['primary', 'fallback'];

/** Numbered segments of bytes, from 1. Every write is durable when it resolves, and is made under the stream's lock. */
export interface Log {
  /** Where the bytes are kept. A stream's two logs must differ in it. */
  readonly location: string;
  /** In order. */
  segments(): Awaitable<{ number: number; size: number }[]>;
  /** Fewer than `length` bytes only at the segment's end. Null if there is no such segment. */
  read(segment: number, offset: number, length: number): Awaitable<Uint8Array | null>;
  /** Fails unless the segment's size is `offset`. Gives what the segment then holds from `offset` on. */
  append(segment: number, offset: number, bytes: Uint8Array): Promise<Uint8Array>;
  /** Writes bytes over themselves, because after a failed flush a cache can show what the disk lacks. */
  rewrite(segment: number, offset: number, bytes: Uint8Array): Promise<void>;
  /** Shortens a segment to `size`. At zero, the segment goes. */
  cut(segment: number, size: number): Promise<void>;
}

/** The floor of a log: its size and last seal, and where that seal ends. */
export interface Tail {
  size: number;
  seal: string;
  segment: number;
  offset: number;
}

export interface StreamState {
  id: string;
  /** Raised to fence off every advance that is still under way. */
  worker: number;
  mode: 'normal' | 'recovery-only' | 'recovery-exit-authorized';
  /** The latch generation that the last recovery left, and the digest of its exit receipt. */
  recovery: number;
  exit: string | null;
  /** Set while a commit that retires a receipt key is unsettled. The old key must seal nothing more until it is. */
  retiring: boolean;
  /** The authority that this stream's last activate receipt names. */
  announced: string;
  /** Every expiry up to this time has its receipt. */
  expiriesRecorded: number;
  primary: Tail;
  fallback: Tail;
}

export interface TrustedTime {
  epoch: number;
  highest: number;
}

/** The deployment's floors and time, and this gate's stream. */
export interface State {
  /** The digest of `floors`, which names the active release. */
  authority: string;
  floors: Floors;
  time: TrustedTime;
  stream: StreamState;
}

/** Kept where restoring the project cannot roll it back. Every write is durable when it resolves. */
export interface ProtectedState {
  /** Whether it survives a restore of this whole machine. */
  readonly independent: boolean;
  /** Null if there is none. */
  read(): Awaitable<State | null>;
  /** Makes durable what `read` last gave, in case its writer died between writing and flushing. */
  secure(): Awaitable<void>;
  /** Fails if there is state already. */
  create(state: State): Promise<void>;
  /**
   * Atomically, and only if the stream is still `from.stream`: replaces it, and takes the later of the two times.
   * If the floors of `to` are not those of `from` they move too, and only if they are still those of `from`.
   */
  advance(from: State, to: State): Promise<boolean>;
  /** Raises the stream's worker generation. */
  fence(): Promise<void>;
  /** Every stream that is in use, or that a takeover closed. Not those that a recovery gave up. */
  streams(): Awaitable<StreamState[]>;
}

export interface LatchValue {
  generation: number;
  /** Null when the latch is clear. */
  cause: string | null;
  /** The exit receipt that cleared this generation. */
  exit: string | null;
}

/** Blocks a stream when nothing else can be written. It is stored apart from protected state and both logs. */
export interface Latch {
  read(): Awaitable<LatchValue>;
  /** Gives a new stream its clear latch. Does nothing if there is one. */
  create(): Promise<void>;
  /** Sets it, at a generation above both its own and `above`. */
  set(cause: string, above: number): Promise<void>;
  /** Fails unless the latch is set at `generation`, or was cleared by this very pair. */
  clear(generation: number, exit: string): Promise<void>;
}

export interface StreamLock {
  /** Gives the function that lets go, or null if the lock could not be had in time. */
  acquire(milliseconds: number): Awaitable<(() => void) | null>;
}

export interface NonceStore {
  /** Claims all or none, durably, for every stream. A claim is kept until `now` has passed `until`. */
  claim(nonces: string[], until: number, now: number): Promise<boolean>;
}

/** Whole values by name. A name has only letters, digits, `.` and `-`. Writes are atomic and durable. */
export interface Blobs {
  get(name: string): Awaitable<Uint8Array | null>;
  put(name: string, bytes: Uint8Array): Promise<void>;
  list(): Awaitable<{ name: string; size: number }[]>;
  remove(name: string): Promise<void>;
}

export interface CaseFile {
  name: string;
  store: string;
  segment: number;
  /** When its last case was written. */
  modified: number;
}

/** Lines of cases, filed by the segment that holds their receipts. */
export interface Cases {
  /** Written when it returns, and durable after the next `flush`. */
  append(store: string, segment: number, time: number, lines: Uint8Array): Awaitable<void>;
  flush(): Promise<void>;
  /** In the order in which they were written. */
  files(): Awaitable<CaseFile[]>;
  read(name: string, offset: number, length: number): Awaitable<Uint8Array | null>;
  remove(name: string): Promise<void>;
}

/** The taints that each session has gathered, for every process of the deployment. A name is a digest. */
export interface SessionStore {
  read(name: string): Awaitable<string[]>;
  /** What is known without waiting. */
  peek(name: string): string[];
  /** Durable when it resolves. */
  add(name: string, taints: string[]): Promise<void>;
  remove(name: string): Promise<void>;
}

/** Everything that one deployment stores, as one gate sees it. */
export interface Providers {
  state: ProtectedState;
  latch: Latch;
  lock: StreamLock;
  nonces: NonceStore;
  sessions: SessionStore;
  cases: Cases;
  log(stream: string, kind: LogKind): Log;
  /** Releases by their digest, kept with protected state. */
  artifacts: Blobs;
  /** The same, kept with the log for replay. */
  history: Blobs;
  waiting: Blobs;
  /** Bytes that recovery took out of a log. */
  salvage: Blobs;
  /** Brings the published copy of the trust file up to date. One that somebody changed is left for a person to see. */
  publishTrust(trust: TrustFile, replacesForeign?: boolean): Promise<void>;
  close(): Promise<void>;
}

/** The signer for a grant, if this process may use it. A gate asks only for its two service grants. */
export type Keyring = (grant: Grant) => Signer | undefined;
