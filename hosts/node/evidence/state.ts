// What protected state and the latch may say, and what follows from it.
import { ForewritError } from '../../portable/errors.js';
import { FLOOR_KINDS, type Floors, NO_DIGEST, type SealedHead } from '../../portable/formats.js';
import type { Findings } from '../../portable/recovery-plan.js';
import type { LatchValue, LogKind, State, StreamState, Tail, TrustedTime } from '../ports.js';

const DIGEST = /^[0-9a-f]{64}$/;
const STREAM_ID = /^[0-9a-f]{16}$/;
const CAUSE = /^[a-z-]{1,32}$/;
const MODES: unknown[] = ['normal', 'recovery-only', 'recovery-exit-authorized'];

export const EMPTY_TAIL: Tail = { size: 0, seal: NO_DIGEST, segment: 0, offset: 0 };

export interface Snapshot {
  state: State;
  latch: LatchValue;
}

export function newStream(id: string): StreamState {
  const logs = { primary: EMPTY_TAIL, fallback: EMPTY_TAIL };
  return {
    id,
    worker: 0,
    mode: 'normal',
    recovery: 0,
    exit: null,
    retiring: false,
    announced: NO_DIGEST,
    expiriesRecorded: 0,
    ...logs,
  };
}

export const storeOf = (stream: string, kind: LogKind): string => `${stream}/${kind}`;

export function sealedHead(stream: StreamState, kind: LogKind): SealedHead {
  return { store: storeOf(stream.id, kind), size: stream[kind].size, seal: stream[kind].seal };
}

export const sealedHeads = (stream: StreamState): SealedHead[] => [
  sealedHead(stream, 'primary'),
  sealedHead(stream, 'fallback'),
];

export const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0;
const matches = (pattern: RegExp, value: unknown): boolean => typeof value === 'string' && pattern.test(value);
const isDigestOrNull = (value: unknown): boolean => value === null || matches(DIGEST, value);

function isTail(tail: Tail | undefined): boolean {
  if (!tail || !isCount(tail.size) || !isCount(tail.segment) || !isCount(tail.offset) || !matches(DIGEST, tail.seal))
    return false;
  return tail.size === 0 ? sameTail(tail, EMPTY_TAIL) : tail.segment > 0 && tail.offset > 0;
}

function isStream(stream: StreamState | undefined): boolean {
  if (!stream || !matches(STREAM_ID, stream.id) || !MODES.includes(stream.mode) || typeof stream.retiring !== 'boolean')
    return false;
  const counts = isCount(stream.worker) && isCount(stream.recovery) && isCount(stream.expiriesRecorded);
  return (
    counts &&
    isDigestOrNull(stream.exit) &&
    matches(DIGEST, stream.announced) &&
    isTail(stream.primary) &&
    isTail(stream.fallback)
  );
}

/** Incomplete state is no state: all nine floors must be there. */
export function requireState(state: State | null): State {
  if (state === null) {
    const advice =
      'If this is a new machine, run `forewrit init --join .forewrit/trust.json`. If the state was lost, run `forewrit recover`';
    throw new ForewritError('STATE-MISSING', `this machine has no protected state for the deployment. ${advice}`);
  }
  const hasFloors = FLOOR_KINDS.every(
    (kind) => isCount(state?.floors?.[kind]?.generation) && typeof state.floors[kind].digest === 'string',
  );
  const hasTime = isCount(state?.time?.epoch) && isCount(state.time.highest);
  if (hasFloors && hasTime && matches(DIGEST, state.authority) && isStream(state.stream)) return state;
  throw new ForewritError(
    'STATE-MALFORMED',
    'the provider of protected state gave something that is not complete state',
  );
}

export function requireLatch(latch: LatchValue): LatchValue {
  if (isCount(latch?.generation) && (latch.cause === null || matches(CAUSE, latch.cause)) && isDigestOrNull(latch.exit))
    return latch;
  throw new ForewritError('LATCH-MALFORMED', 'the provider of the latch gave something that is not a latch');
}

export function sameTail(left: Tail, right: Tail): boolean {
  return (
    left.size === right.size &&
    left.seal === right.seal &&
    left.segment === right.segment &&
    left.offset === right.offset
  );
}

/** Equal but perhaps for the worker generation. */
export function sameProgress(left: StreamState, right: StreamState): boolean {
  return (
    left.id === right.id &&
    left.mode === right.mode &&
    left.recovery === right.recovery &&
    left.exit === right.exit &&
    left.retiring === right.retiring &&
    left.announced === right.announced &&
    left.expiriesRecorded === right.expiriesRecorded &&
    sameTail(left.primary, right.primary) &&
    sameTail(left.fallback, right.fallback)
  );
}

export function sameFloors(left: Floors, right: Floors): boolean {
  return FLOOR_KINDS.every(
    (kind) => left[kind].digest === right[kind].digest && left[kind].generation === right[kind].generation,
  );
}

export function laterTime(left: TrustedTime, right: TrustedTime): TrustedTime {
  return left.epoch > right.epoch || (left.epoch === right.epoch && left.highest >= right.highest) ? left : right;
}

/** What `ProtectedState.advance` must store, or null where it must refuse. */
export function advanced(stored: State, from: State, to: State): State | null {
  if (stored.stream.worker !== from.stream.worker || !sameProgress(stored.stream, from.stream)) return null;
  const movesFloors = to.authority !== from.authority || !sameFloors(to.floors, from.floors);
  if (movesFloors && stored.authority !== from.authority) return null;
  const { authority, floors } = movesFloors ? to : stored;
  return { authority, floors, time: laterTime(stored.time, to.time), stream: to.stream };
}

/** Normal work needs `settled`: both sides must name the same exit, whatever the stored mode says. */
export function exitStatus({ state: { stream }, latch }: Snapshot): Findings['exit'] {
  if (stream.mode === 'recovery-only' || stream.retiring || latch.generation !== stream.recovery) return 'none';
  if (latch.cause !== null) return stream.exit === null ? 'none' : 'authorized';
  return latch.exit === stream.exit ? 'settled' : 'none';
}
