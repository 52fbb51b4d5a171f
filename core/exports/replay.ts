// Replay decides a case again from its own contents. It reads no clock, signer or store, and permits nothing.
import { answer, Input } from '../abi';
import { activeAuthority } from '../authority/authority';
import { Writer } from '../bytes';
import { CASE_FORMAT } from '../decision/case';
import { Decision } from '../decision/decision';
import { Moment } from '../decision/moment';
import { Request } from '../decision/request';
import { Claims } from '../ed25519';
import { countOf, hexOf, nameOf, objectOf, parseObject, textOf } from '../fields';
import { describeDecision, describeMoment, Field, RECEIPT } from '../log/receipt';
import { Record } from '../log/record';
import { takeProblem } from '../problem';
import { digestHex } from '../sha256';

const SAME: u32 = 0x3d;
const DIFFERS: u32 = 0x21;
const OTHER_CASE: u32 = 0x3f;

/**
 * Takes pairs of lines, a receipt and a case. Answers one byte for each: `=`, `!`, or `?` if the receipt names another
 * case. An `=` holds only if the claim that is tagged with its index does. Last come the recomputed lines of the `!`s.
 */
export function replay(length: i32): usize {
  const input = new Input(length);
  const authority = activeAuthority();
  const marks = new Writer();
  const claims = new Claims();
  const lines = new Writer(1024);
  const recorded = new Record(RECEIPT);
  const recomputed = new Record(RECEIPT);
  while (!input.done) {
    const line = input.line();
    const caseLine = input.line();
    const digest = digestHex(caseLine);
    if (!recorded.read(line) || !recorded.has(Field.CASE) || !recorded.holds(Field.CASE, digest)) {
      marks.byte(OTHER_CASE);
      continue;
    }
    const json = parseObject(caseLine);
    const moment = new Moment(objectOf(json, 'moment'), authority.release.expires);
    const isReadable = takeProblem() === null && textOf(json, '@format').is(CASE_FORMAT);
    const request = new Request(objectOf(json, 'request'), authority.manifest.taints);
    const decision = new Decision(authority, moment, request, json.get('args'));
    if (decision.args !== null) decision.knownDigest = hexOf(json, 'argsDigest');
    describeDecision(recomputed, decision.decide(), digest);
    describeMoment(recomputed, authority.digest, moment);
    recomputed.setText(Field.STORE, nameOf(json, 'store')).setCount(Field.SEQ, countOf(json, 'seq'));
    const before = lines.length;
    const isSame = recomputed.setText(Field.PREV, recorded.text(Field.PREV)).write(lines).equals(line);
    const approval = decision.approval;
    if (approval !== null) approval.artifact.claim(claims, marks.length);
    if (takeProblem() === null && isReadable && isSame) {
      marks.byte(SAME);
      lines.length = before;
    } else {
      marks.byte(DIFFERS);
      lines.byte(0x0a);
    }
  }
  return answer(marks.span(), claims.span(), lines.span());
}
