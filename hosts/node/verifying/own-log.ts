// Where a project's log is, and how far protected state says that it goes. It takes no lock and writes nothing.
import { realpathSync } from 'node:fs';
import { basename, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SealedHead } from '../../portable/formats.js';
import { requireState, sameTail, sealedHeads } from '../evidence/state.js';
import { findLayout, type Layout } from '../layout.js';
import { LOG_KINDS, type StreamState } from '../ports.js';
import { parseSegmentName } from '../providers/file-log.js';
import { statePath } from '../providers/local.js';
import { LocalState } from '../providers/local-state.js';
import { unlessMissing } from '../providers/real-disk.js';
import { bytesIn, readRange, type Segment, segmentsIn } from './segments.js';

/** A gate advances its tail within milliseconds of appending. */
const WRITER_PATIENCE_MS = 1000;
const POLL_MS = 5;

export interface LogSource {
  segments: Segment[];
  /** The heads in protected state, and the fingerprint of the root that it holds. */
  known: SealedHead[];
  protectedRoot?: string;
  /** Whether a gate was seen writing, so that the segments stop at the protected tails. */
  live: boolean;
  /** Bytes past protected tails that did not move: what a crash leaves. They are among the segments. */
  pastTail: number;
  close(): Promise<void>;
}

export const unprotected = (segments: Segment[]): LogSource => ({
  segments,
  known: [],
  live: false,
  pastTail: 0,
  close: async () => {},
});

export async function ownLog(dir: string): Promise<LogSource> {
  const layout = findLayout(dir);
  const store = readOnlyState(layout);
  // State comes first, so that the files hold at least what it names.
  const stored = store.read();
  let segments = filesOf(layout);
  if (!stored) return unprotected(segments);

  const { stream, floors } = requireState(stored);
  const committed = upToTails(segments, stream);
  const source = { ...unprotected(committed), known: sealedHeads(stream), protectedRoot: floors['trust-root'].digest };
  if (bytesIn(committed) === bytesIn(segments)) return source;
  for (const until = performance.now() + WRITER_PATIENCE_MS; performance.now() < until; await sleep(POLL_MS)) {
    const now = requireState(store.read()).stream;
    if (LOG_KINDS.some((kind) => !sameTail(now[kind], stream[kind]))) return { ...source, live: true };
  }
  segments = filesOf(layout);
  return { ...source, segments, pastTail: bytesIn(segments) - bytesIn(upToTails(segments, stream)) };
}

function filesOf(layout: Layout): Segment[] {
  const here = realpathSync('.');
  const short = (path: string): string => (relative(here, path).startsWith('..') ? path : relative(here, path));
  return LOG_KINDS.flatMap((kind) => segmentsIn(layout[kind])).map((file) => ({ ...file, name: short(file.name) }));
}

function readOnlyState(layout: Layout): LocalState {
  const refuse = (): never => {
    throw new Error('a verifier does not write protected state');
  };
  const read = (path: string, offset = 0, length = 0): Uint8Array | null =>
    unlessMissing(() => readRange(path, offset, length)) ?? null;
  return new LocalState({ read, overwrite: refuse, replace: refuse }, statePath(layout));
}

function upToTails(segments: Segment[], stream: StreamState): Segment[] {
  return segments.flatMap((file) => {
    const place = parseSegmentName(basename(file.name));
    if (place?.stream !== stream.id) return [file];
    const tail = stream[place.kind];
    if (place.segment > tail.segment) return [];
    return [place.segment === tail.segment ? { ...file, size: Math.min(file.size, tail.offset) } : file];
  });
}
