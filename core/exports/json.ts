import { answer, Input, refuse } from '../abi';
import { Writer } from '../bytes';
import { canonicalCapacity, explainProblem, parse } from '../json/parse';
import { writeCanonical } from '../json/write';

/** Input: one JSON text of up to 64 MiB. Answer: its RFC 8785 form. */
export function canonicalize(length: i32): usize {
  const value = parse(new Input(length).rest());
  if (value === null) return refuse('JSON-INVALID', explainProblem());
  if (value.isKnownCanonical) return answer(value.raw);
  // Sized once: at the largest inputs, the copies that a growing buffer leaves behind would not fit in memory.
  const out = new Writer(canonicalCapacity());
  writeCanonical(out, value);
  return answer(out.span());
}
