// Notes are the `prune` and `recovery-exit` receipts, which say what may be missing from a log.
import { Span } from '../bytes';
import { Event } from '../codes';
import { closed, countOf, has, hexOf, listOf, nameOf, objectOf, parseObject } from '../fields';
import { Json } from '../json/value';
import { takeProblem } from '../problem';
import { KnownHead } from './known-heads';

export function isNote(event: string): bool {
  return event === Event.PRUNE || event === Event.RECOVERY_EXIT;
}

/** Whether it has all that join.ts reads. One that has not is a fault at its line, whoever sealed it. */
export function isReadableNote(line: Span): bool {
  const note = parseObject(line);
  const isExit = has(note, 'artifact');
  const said = isExit ? objectOf(objectOf(objectOf(note, 'artifact'), 'body'), 'payload') : objectOf(note, 'detail');
  if (isExit) {
    readSealedHead(objectOf(said, 'primary'));
    readSealedHead(objectOf(said, 'fallback'));
  } else {
    nameOf(said, 'store');
    countOf(said, 'firstKept');
    countOf(said, 'authorization');
    hexOf(said, 'seal');
  }
  if (has(said, 'lost'))
    for (let item = listOf(said, 'lost').first; item !== null; item = item!.next) readSealedHead(item);
  return takeProblem() === null;
}

function readSealedHead(head: Json): void {
  new KnownHead(head);
  closed(head, 'seal size store');
}
