// Counts decisions in equal spans of time, for the chart.
import { Group } from './filter.js';
import type { Ledger } from './ledger.js';

export const SERIES = ['allow', 'waiting', 'deny', 'quarantine'] as const;

export interface Bucket {
  start: number;
  /** In the order of `SERIES`. */
  counts: number[];
  /** Whatever the filter: they are the background of every decision. */
  milestones: number[];
}

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const STEPS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14, 28].map((count) => count * DAY),
].sort((left, right) => left - right);

/** The shortest familiar span of time that is at least `least` and a multiple of `unit`. */
export function roundStep(least: number, unit: number): number {
  const whole = Math.max(unit, DAY);
  return STEPS.find((step) => step >= least && step % unit === 0) ?? Math.ceil(least / whole) * whole;
}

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
  const step = roundStep((last - first) / (maxBuckets - 1), SECOND);
  const origin = Math.floor(first / step) * step;
  const buckets: Bucket[] = Array.from({ length: Math.floor((last - origin) / step) + 1 }, (_, index) => ({
    start: origin + index * step,
    counts: SERIES.map(() => 0),
    milestones: [],
  }));
  const seriesByBits = Int8Array.from({ length: 256 }, (_, bits) => SERIES.findIndex((name) => bits & Group[name]));
  const bucketOf = (row: number): Bucket | undefined => buckets[Math.floor(((time[row] as number) - origin) / step)];
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at] as number;
    const series = seriesByBits[groups[row] as number] as number;
    const { counts } = bucketOf(row) as Bucket;
    if (series >= 0) counts[series] = (counts[series] as number) + 1;
  }
  for (const row of ledger.milestones.keys()) bucketOf(row)?.milestones.push(row);
  return { step, buckets };
}
