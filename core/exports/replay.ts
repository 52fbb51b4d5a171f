// Replay decides a case again from its own contents. It reads no clock, signer or store, and permits nothing.
import { answer, Input, refuseProblem } from '../abi';
import { activeAuthority } from '../authority/authority';
import { VERDICTS } from '../authority/rules';
import { Writer } from '../bytes';
import { Refusal } from '../codes';
import { CASE_FORMAT } from '../decision/case';
import { Decision } from '../decision/decision';
import { Moment } from '../decision/moment';
import { Request } from '../decision/request';
import { countOf, hexOf, nameOf, objectOf, parseObject, textOf } from '../fields';
import { Json } from '../json/value';
import { describeDecision, describeMoment, Field, RECEIPT } from '../log/receipt';
import { Record } from '../log/record';
import { Items, Members } from '../members';
import { reject, rejected, takeProblem } from '../problem';
import { digestHex } from '../sha256';

const SAME: u32 = 0x3d;
const DIFFERS: u32 = 0x21;
const OTHER_CASE: u32 = 0x3f;

/** Takes pairs of lines, a receipt and a case. Answers one byte for each: `=`, `!`, or `?` if the receipt names another case. */
export function replay(length: i32): usize {
  const input = new Input(length);
  const marks = new Writer();
  const recorded = new Record(RECEIPT);
  const recomputed = new Record(RECEIPT);
  while (!input.done) {
    const line = input.line();
    const caseLine = input.line();
    const digest = digestHex(caseLine);
    if (
      !recorded.read(line) ||
      !recorded.has(Field.CASE) ||
      !recorded.has(Field.PREV) ||
      !recorded.holds(Field.CASE, digest)
    ) {
      marks.byte(OTHER_CASE);
      continue;
    }
    const json = parseObject(caseLine);
    const decision = readCase(json).decide();
    describeDecision(recomputed, decision, digest);
    describeMoment(recomputed, decision.authority.digest, decision.moment);
    recomputed.setText(Field.STORE, nameOf(json, 'store')).setCount(Field.SEQ, countOf(json, 'seq'));
    recomputed.setText(Field.PREV, recorded.text(Field.PREV));
    const isSame = recomputed.write(new Writer(line.length)).equals(line);
    marks.byte(takeProblem() === null && isSame ? SAME : DIFFERS);
  }
  return answer(marks.span());
}

/** Takes cases, and answers what the loaded policy alone says of each: no override, and nothing that the host withheld. */
export function rehearse(length: i32): usize {
  const input = new Input(length);
  const verdicts = new Items();
  while (!input.done && !rejected()) {
    const decision = readCase(parseObject(input.line()));
    const matched = new Items();
    decision.request.approval = null;
    decision.request.withheld = null;
    decision.matched = matched;
    const report = new Members(verdicts.next()).text('reason', decision.decide().reason).json('rules', matched.end());
    report.code('verdict', VERDICTS[decision.verdict]).end();
  }
  return rejected() ? refuseProblem(Refusal.INPUT_INVALID) : answer(verdicts.end());
}

function readCase(json: Json): Decision {
  const authority = activeAuthority();
  if (!textOf(json, '@format').is(CASE_FORMAT)) reject('it is not a case of version 1');
  const moment = new Moment(objectOf(json, 'moment'), authority.release.expires);
  const request = new Request(objectOf(json, 'request'), authority.manifest.taints);
  const decision = new Decision(authority, moment, request, json.get('args'));
  if (decision.args !== null) decision.knownDigest = hexOf(json, 'argsDigest');
  return decision;
}
