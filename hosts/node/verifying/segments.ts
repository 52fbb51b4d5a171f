// The files of a log, read with node:fs alone: an auditor's machine needs no addon.
import { closeSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { storeOf } from '../evidence/state.js';
import { parseSegmentName } from '../providers/file-log.js';
import { unlessMissing } from '../providers/real-disk.js';

const CHUNK_BYTES = 1 << 20;

export interface Segment {
  /** What a person is told that it is called. It ends in the name of its file. */
  name: string;
  /** How much of it counts. A file may have grown since. */
  size: number;
  /** Only for a file, which any thread can open. */
  path?: string;
  read(offset: number, length: number): Uint8Array | Promise<Uint8Array>;
}

/** Shorter than `length` only at the end of the file. */
export function readRange(path: string, offset: number, length: number): Uint8Array {
  return readInto(path, offset, Buffer.allocUnsafeSlow(length));
}

/** Gives the part of `bytes` that it filled. */
export function readInto(path: string, offset: number, bytes: Uint8Array): Uint8Array {
  const { length } = bytes;
  const file = openSync(path, 'r');
  try {
    let filled = 0;
    for (let count = 1; count > 0 && filled < length; filled += count) {
      count = readSync(file, bytes, filled, length - filled, offset + filled);
    }
    return bytes.subarray(0, filled);
  } finally {
    closeSync(file);
  }
}

export function fileSegment(path: string, size: number): Segment {
  return { name: path, size, path, read: (offset, length) => readRange(path, offset, length) };
}

/** What its name says. Only its header counts for a verdict. */
export function placeOf({ name }: Segment): { store: string; segment: number } | undefined {
  const parsed = parseSegmentName(basename(name));
  return parsed && { store: storeOf(parsed.stream, parsed.kind), segment: parsed.segment };
}

/** The .jsonl files directly in a folder; none if it is not there. */
export function segmentsIn(folder: string): Segment[] {
  const names = (unlessMissing(() => readdirSync(folder)) ?? []).filter((name) => /^[^.].*\.jsonl$/s.test(name));
  const segments = names.flatMap((name) => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return stats?.isFile() ? [fileSegment(join(folder, name), stats.size)] : [];
  });
  return segments.sort((left, right) => (left.name < right.name ? -1 : 1));
}

export async function* chunksOf(segment: Segment): AsyncGenerator<Uint8Array> {
  for (let offset = 0; offset < segment.size; offset += CHUNK_BYTES) {
    yield await segment.read(offset, Math.min(CHUNK_BYTES, segment.size - offset));
  }
}

export const bytesIn = (segments: { size: number }[]): number => segments.reduce((sum, { size }) => sum + size, 0);
