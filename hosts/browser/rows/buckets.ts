// Counts decisions in equal spans of time, for the chart.
import { Group } from './filter.js';
import type { Ledger } from './ledger.js';

export const SERIES = ['allow', 'waiting', 'deny', 'quarantine'] as const;

export interface Bucket {
  start: number;
  /** In the order of `SERIES`. */
  counts: number[];
  milestones: number[];
}

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const STEPS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14, 28].map((count) => count * DAY),
].sort((left, right) => left - right);

export function bucketRows(
  ledger: Ledger,
  groups: Uint8Array,
  rows: Uint32Array,
  maxBuckets: number,
): { step: number; buckets: Bucket[] } {
  const { time } = ledger.columns;
  let [first, last] = [Infinity, -Infinity];
  for (let at = 0; at < rows.length; at++) {
    first = Math.min(first, time[rows[at] as number] as number);
    last = Math.max(last, time[rows[at] as number] as number);
  }
  if (rows.length === 0) return { step: SECOND, buckets: [] };
  const least = (last - first) / (maxBuckets - 1);
  const step = STEPS.find((candidate) => candidate >= least) ?? Math.ceil(least / DAY) * DAY;
  const origin = Math.floor(first / step) * step;
  const buckets: Bucket[] = Array.from({ length: Math.floor((last - origin) / step) + 1 }, (_, index) => ({
    start: origin + index * step,
    counts: SERIES.map(() => 0),
    milestones: [],
  }));
  const seriesByBits = Int8Array.from({ length: 256 }, (_, bits) => SERIES.findIndex((name) => bits & Group[name]));
  for (let at = rows.length - 1; at >= 0; at--) {
    const row = rows[at] as number;
    const bits = groups[row] as number;
    const series = seriesByBits[bits] as number;
    const { counts, milestones } = buckets[Math.floor(((time[row] as number) - origin) / step)] as Bucket;
    if (series >= 0) counts[series] = (counts[series] as number) + 1;
    else if (bits & Group.changes) milestones.push(row);
  }
  return { step, buckets };
}
