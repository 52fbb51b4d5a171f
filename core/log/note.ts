// Notes are the `prune` and `recovery-exit` receipts, which say what may be missing from a log.
import { Span } from '../bytes';
import { countOf, has, hexOf, listOf, nameOf, objectOf, parseObject } from '../fields';
import { takeProblem } from '../problem';
import { KnownHead, KnownHeads } from './known-heads';

/** Whether it has all that join.ts reads. One that has not is a fault at its line, whoever sealed it. */
export function isReadableNote(line: Span): bool {
  const note = parseObject(line);
  const isExit = has(note, 'artifact');
  const said = isExit ? objectOf(objectOf(objectOf(note, 'artifact'), 'body'), 'payload') : objectOf(note, 'detail');
  if (isExit) {
    new KnownHead(objectOf(said, 'fallback'));
  } else {
    nameOf(said, 'store');
    countOf(said, 'firstKept');
    countOf(said, 'authorization');
    hexOf(said, 'seal');
  }
  if (has(said, 'lost')) new KnownHeads(listOf(said, 'lost'));
  return takeProblem() === null;
}
