// Times are shown in UTC, so that two people who look at one log see the same thing.

/** A receipt can hold a time that no Date can. That one is shown as its number. */
export const isoTime = (time: number): string => new Date(time).toJSON() ?? String(time);

export const toSeconds = (time: number): string =>
  isoTime(time)
    .replace('T', ' ')
    .replace(/\.\d+Z$/, '');

/** The value of a `datetime-local` field, which is empty for no time. */
export const toField = (time: number): string => (Number.isFinite(time) ? toSeconds(time).replace(' ', 'T') : '');

export const fromField = (value: string): number | undefined => {
  const time = Date.parse(`${value}Z`);
  return Number.isNaN(time) ? undefined : time;
};
