import { posix } from 'node:path';
import type { Place } from './place.js';

/** Spellings that a shell would expand, or that name no file here. Taken literally, they would never match. */
const REFUSED: [spelling: RegExp, fix: string][] = [
  [/^$/, 'For the project folder, write a dot.'],
  [/^~|\$[{A-Z]/, '~ and variables are not expanded: write the full path.'],
  [/[*?]|\{[^{},]*,/, 'There are no globs: name the folder, and use under to cover all that is in it.'],
  [/\\|^[A-Za-z]:\//, 'Write the path with / between folders and no drive letter.'],
  [/\p{Cc}/u, 'Remove the control character.'],
];

/** Lexically normal, with no trailing slash. A relative path stays relative, so a signed policy can move. */
export function readPath(place: Place): string | undefined {
  const text = String(place.value);
  const [, fix] = REFUSED.find(([spelling]) => spelling.test(text)) ?? [];
  return fix ? place.reject(fix) : posix.normalize(text).replace(/(?<=.)\/$/s, '');
}
