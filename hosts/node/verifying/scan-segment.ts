import { type Scanned, type ScanOptions, scanFile } from '../../portable/scan.js';
import type { Trust } from '../../portable/trust.js';
import { yielding } from '../threads.js';
import { chunksOf, readInto, type Segment } from './segments.js';

/** A segment rolls at 16 MiB, after the commit that takes it there. */
const USUAL_BYTES = 17 << 20;

/** Spent chunks wait long for the collector, on every thread. So each thread reads one file after another into this. */
let spare: Uint8Array | undefined;

export async function scanSegment(
  trust: Trust,
  segment: Segment,
  options: Omit<ScanOptions, 'onVerified'>,
): Promise<Scanned> {
  const { name, path } = segment;
  const room = spare ?? Buffer.allocUnsafeSlow(USUAL_BYTES);
  spare = undefined;
  const read: Segment['read'] = (offset, length) =>
    path !== undefined && offset + length <= room.length
      ? readInto(path, offset, room.subarray(offset, offset + length))
      : segment.read(offset, length);
  const scanned = await scanFile(trust, name, yielding(chunksOf({ ...segment, read })), options);
  spare = room;
  return scanned;
}
