import { answer, Input, refuseProblem } from '../abi';
import { activeTrust } from '../authority/authority';
import { DIGEST_BYTES, fromHex, isHex, toHex, Writer } from '../bytes';
import { Claims } from '../ed25519';
import { openCheckpoint } from '../log/checkpoint';
import { Proof } from '../log/proof';
import { Members } from '../members';
import { reject, rejected } from '../problem';
import { SignedNote } from '../signed-note';

/** Takes a line of canonical arguments, which may be empty, and then a proof. */
export function verify_proof(length: i32): usize {
  const input = new Input(length);
  const proof = new Proof(activeTrust());
  const args = input.line();
  const fault = proof.check(input.rest(), args);
  const report = new Members(new Writer()).code('fault', fault);
  if (fault === null) report.text('id', toHex(proof.id)).flag('retired', proof.retired);
  return answer(report.end().span(), proof.claims.span());
}

export function open_checkpoint(length: i32): usize {
  const claims = new Claims();
  const head = openCheckpoint(activeTrust(), new Input(length).rest(), claims);
  return rejected() ? refuseProblem('CHECKPOINT-INVALID') : answer(head, claims.span());
}

/** Any signed note, so that vectors can run through any host. Takes lines for a key's name and the key, then the note. */
export function open_note(length: i32): usize {
  const input = new Input(length);
  const claims = new Claims();
  const name = input.line();
  const key = input.line();
  const note = new SignedNote(input.rest());
  if (!isHex(key, DIGEST_BYTES) || !note.claim(claims, name, fromHex(key))) reject('that key did not sign it');
  return rejected() ? refuseProblem('NOTE-INVALID') : answer(note.text, claims.span());
}
