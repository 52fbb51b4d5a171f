const DAY_MS = 86_400_000;
const DATE_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:Z|UTC|([+-]\d\d)(?::?(\d\d))?))?$/i;

export const LATEST_TIME: number = Date.UTC(10000, 0) - 1;

export const DATE_FORMS = 'a date such as 2030-12-31, or a time with its offset, such as 2030-12-31T17:00:00Z';

/** A date alone stands for that whole day in UTC, and `edge` picks its first or last millisecond. */
export function parseDate(text: string, edge: 'first' | 'last'): number | undefined {
  const [, day, time, offsetHours = '+00', offsetMinutes = '00'] = DATE_TIME.exec(text) ?? [];
  const midnight = Date.parse(`${day}T00:00Z`);
  // The platform rolls 30 February over into March.
  if (Number.isNaN(midnight) || new Date(midnight).toISOString().slice(0, 10) !== day) return undefined;
  const wholeDayEdge = edge === 'first' ? midnight : midnight + DAY_MS - 1;
  const instant = time ? Date.parse(`${day}T${time}${offsetHours}:${offsetMinutes}`) : wholeDayEdge;
  return instant >= 0 ? instant : undefined;
}

export const formatTime = (time: number): string => new Date(time).toISOString().replace('.000Z', 'Z');
