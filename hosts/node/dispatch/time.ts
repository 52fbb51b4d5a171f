// Times in these formats have microseconds, and some must be strictly in order.
import type { Clock } from '../ports.js';

const REMEMBERED_MILLISECONDS = 16;

const readings = new Map<number, number>();

/** Microseconds since 1970. Readings that fall in one millisecond of the clock still come out in order. */
export function readClock(clock: Clock): number {
  const milliseconds = Math.floor(clock.now());
  const tick = Math.min((readings.get(milliseconds) ?? -1) + 1, 999);
  readings.set(milliseconds, tick);
  if (readings.size > REMEMBERED_MILLISECONDS) readings.delete(readings.keys().next().value as number);
  return milliseconds * 1000 + tick;
}

export function formatTime(microseconds: number): string {
  const fraction = String(microseconds % 1000).padStart(3, '0');
  return new Date(Math.floor(microseconds / 1000)).toISOString().replace('Z', `${fraction}Z`);
}

export const timeOn = (clock: Clock): string => formatTime(readClock(clock));
