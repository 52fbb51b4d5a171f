// Why the last parse gave null.
import { Span, Writer } from '../bytes';

export const enum Problem {
  Syntax,
  Encoding,
  ByteOrderMark,
  DuplicateKey,
  LoneSurrogate,
  NumberRange,
  IntegerChanges,
  TooDeep,
  TooLong,
}

let problem = Problem.Syntax;
let problemOffset: i32 = 0;
let depthLimit: i32 = 0;

export function noteProblem(found: Problem, offset: i32, maxDepth: i32): void {
  problem = found;
  problemOffset = offset;
  depthLimit = maxDepth;
}

export function parseProblem(): Problem {
  return problem;
}

/** A sentence for a person. It quotes none of the text, which may be secret. */
export function explainProblem(): Span {
  const out = new Writer().ascii(describe(problem));
  if (problem === Problem.TooDeep) out.decimal(depthLimit);
  return out.ascii(' (at byte ').decimal(problemOffset).byte(0x29).span();
}

function describe(found: Problem): string {
  switch (found) {
    case Problem.Encoding:
      return 'the text is not valid UTF-8';
    case Problem.ByteOrderMark:
      return 'the text starts with a byte-order mark';
    case Problem.DuplicateKey:
      return 'an object has a duplicate key';
    case Problem.LoneSurrogate:
      return 'a string has a lone surrogate';
    case Problem.NumberRange:
      return 'a number is too large for a double';
    case Problem.IntegerChanges:
      return 'the digits of an integer would change; write it as a string';
    case Problem.TooDeep:
      return 'the nesting is deeper than the limit of ';
    case Problem.TooLong:
      return 'the text is longer than the limit of 64 MiB';
    default:
      return 'the text is not valid JSON';
  }
}
