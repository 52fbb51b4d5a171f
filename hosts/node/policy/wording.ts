// Pieces of messages. Text from a policy file reaches a terminal only through `printable`.

const MAX_SHOWN_LENGTH = 140;
const MAX_LISTED = 16;
const MAX_EDITS = 2;
/** Controls, bidirectional marks, and whatever else is invisible or passes for a space. */
const HIDDEN = /(?! )[\p{Cc}\p{Cf}\p{Cs}\p{Z}]/gu;

export const NO_WILDCARDS = 'There are no wildcards: write out each name.';

export const printable = (text: string): string =>
  text.replace(HIDDEN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);

export const shortened = (text: string): string =>
  text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}…` : text;

export const quoted = (text: string): string => `"${shortened(text).replace(/["\\]/g, '\\$&')}"`;

export function listed(items: readonly string[], conjunction: 'and' | 'or'): string {
  if (items.length < 2) return items.join('');
  return `${items.slice(0, -1).join(', ')} ${conjunction} ${items.at(-1)}`;
}

/** Whether this many insertions, deletions, changes or swaps of neighbours turn one text into the other. */
function isWithin(edits: number, from: string, to: string): boolean {
  if (Math.abs(from.length - to.length) > edits) return false;
  if (from === to) return true;
  if (edits === 0) return false;
  let at = 0;
  while (from[at] === to[at]) at++;
  const after = (inFrom: number, inTo: number) => isWithin(edits - 1, from.slice(at + inFrom), to.slice(at + inTo));
  const isSwap = from[at] === to[at + 1] && from[at + 1] === to[at];
  return after(1, 1) || after(1, 0) || after(0, 1) || (isSwap && after(2, 2));
}

export function closest(text: string, known: readonly string[]): string | undefined {
  const wanted = text.toLowerCase();
  for (let edits = 0; edits <= Math.min(MAX_EDITS, Math.ceil(text.length / 4)); edits++) {
    const found = known.find((name) => isWithin(edits, wanted, name.toLowerCase()));
    if (found !== undefined) return found;
  }
  return wanted.length < 3 ? undefined : known.find((name) => name.toLowerCase().startsWith(wanted));
}

/** The fix for a name that is not known: the nearest one, else the choices if they are few, then `otherwise`. */
export function suggestion(text: string, known: readonly string[], otherwise = ''): string {
  const nearest = closest(text, known);
  if (nearest !== undefined) return `Did you mean ${nearest}?`;
  if (known.length === 0 || known.length > MAX_LISTED) return otherwise;
  return `Use ${listed(known, 'or')}. ${otherwise}`.trimEnd();
}
