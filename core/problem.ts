// The core has no exceptions. A reader that meets bad input notes the first problem and goes on with an empty value;
// the export then refuses. The note points into its own call's memory, so `input` forgets it.
import { Span, Writer } from './bytes';
import { isName } from './names';

let problem: Span | null = null;

/** Notes "before subject after". The subject is quoted only if it is a plain name, so input cannot reach a terminal. */
export function reject(before: string, subject: Span | null = null, after: string = ''): void {
  if (problem !== null) return;
  const text = new Writer().ascii(before);
  if (subject !== null)
    text
      .ascii(' "')
      .bytes(isName(subject) ? subject : Span.of('?'))
      .ascii('"');
  if (after.length > 0) text.byte(0x20).ascii(after);
  problem = text.span();
}

export function rejected(): bool {
  return problem !== null;
}

export function takeProblem(): Span | null {
  const taken = problem;
  problem = null;
  return taken;
}
