// Finds where a known head ends among a log's segments. This only chooses the bytes; a scan then judges them.
import type { SealedHead } from '../../portable/formats.js';
import { placeOf, type Segment } from './segments.js';

const WINDOW_BYTES = 256 << 10;

export interface Tail {
  head: SealedHead;
  segment: number;
  offset: number;
}

/** It searches from the end. Undefined if no seal has that size. */
export async function findTail(segments: Segment[], head: SealedHead): Promise<Tail | undefined> {
  if (head.size === 0) return { head, segment: 0, offset: 0 };
  // A header ends in the same way, but has a number before its size.
  const sealEnd = Buffer.from(`","size":${head.size},"store":"${head.store}"}\n`);
  for (const segment of segments.toReversed()) {
    const place = placeOf(segment);
    if (place?.store !== head.store) continue;
    for (let end = segment.size; end > 0; end -= WINDOW_BYTES) {
      const start = Math.max(0, end - WINDOW_BYTES - sealEnd.length);
      const at = Buffer.from(await segment.read(start, end - start)).lastIndexOf(sealEnd);
      if (at >= 0) return { head, segment: place.segment, offset: start + at + sealEnd.length };
    }
  }
  return undefined;
}

export function upToTails(segments: Segment[], tails: Tail[]): Segment[] {
  return segments.flatMap((segment) => {
    const place = placeOf(segment);
    const tail = tails.find(({ head }) => head.store === place?.store);
    if (!place || !tail || place.segment < tail.segment) return [segment];
    return place.segment === tail.segment ? [{ ...segment, size: tail.offset }] : [];
  });
}
