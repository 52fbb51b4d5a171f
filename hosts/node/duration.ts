const DAY_MS = 86_400_000;
const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS, w: 7 * DAY_MS, y: 365 * DAY_MS };

/** Milliseconds in a whole number of one unit, such as `90d`. `m` is minutes, and `y` is 365 days. */
export function parseDuration(text: string): number | undefined {
  const [, count, unit] = /^(\d+) ?([smhdwy])$/.exec(text) ?? [];
  const milliseconds = Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS];
  return Number.isSafeInteger(milliseconds) ? milliseconds : undefined;
}

/** The same span in the largest unit, up to days, that divides it. */
export function formatDuration(milliseconds: number): string {
  const unit = (['d', 'h', 'm'] as const).find((name) => milliseconds % UNIT_MS[name] === 0) ?? 's';
  return `${milliseconds / UNIT_MS[unit]}${unit}`;
}
