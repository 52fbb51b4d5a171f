import { answer, Input, refuseProblem } from '../abi';
import { activeAuthority } from '../authority/authority';
import { VERDICTS } from '../authority/rules';
import { Span, Writer } from '../bytes';
import { Refusal } from '../codes';
import { Decision } from '../decision/decision';
import { Envelope } from '../decision/envelope';
import { Moment } from '../decision/moment';
import { bindingOf } from '../decision/override';
import { Request } from '../decision/request';
import { Claims } from '../ed25519';
import { hexOf, parseObject, textOf } from '../fields';
import { parse } from '../json/parse';
import { canonical } from '../json/write';
import { Items, Members } from '../members';
import { rejected } from '../problem';
import { digestHex } from '../sha256';

/** Reads a request's line and its arguments' line. */
export function readCall(request: Span, input: Input, moment: Moment): Decision {
  const authority = activeAuthority();
  return new Decision(
    authority,
    moment,
    new Request(parseObject(request), authority.manifest.taints),
    parse(input.line()),
  );
}

function readOneCall(input: Input): Decision {
  const moment = new Moment(parseObject(input.line()), activeAuthority().release.expires);
  return readCall(input.line(), input, moment);
}

/** The verdict, a space and the reason. */
export function check(length: i32): usize {
  const decision = readOneCall(new Input(length));
  if (!rejected()) decision.decide();
  if (rejected()) return refuseProblem(Refusal.INPUT_INVALID);
  return answer(new Writer(64).ascii(VERDICTS[decision.verdict]).byte(0x20).bytes(decision.reason).span());
}

/** All that is known of a decision, and the signature of the override that it rests on. */
export function explain(length: i32): usize {
  const decision = readOneCall(new Input(length));
  const matched = new Items();
  const claims = new Claims();
  decision.matched = matched;
  if (!rejected()) decision.decide();
  const approval = decision.approval;
  const lease = decision.lease;
  if (approval !== null) approval.artifact.claim(claims);
  if (rejected()) return refuseProblem(Refusal.INPUT_INVALID);
  const report = new Members(new Writer()).text('argument', decision.culprit).code('base', VERDICTS[decision.base]);
  report
    .text('key', decision.key)
    .text('lease', lease === null ? null : lease.name)
    .text('reason', decision.reason);
  report.json('rules', matched.end()).json('taints', decision.authority.manifest.taints.write(decision.request.taints));
  return answer(report.code('verdict', VERDICTS[decision.verdict]).end().span(), claims.span());
}

export function bind_request(length: i32): usize {
  const request = parseObject(new Input(length).rest());
  const binding = bindingOf(hexOf(request, 'key'), hexOf(request, 'salt', 16), activeAuthority().digest);
  return rejected() ? refuseProblem(Refusal.INPUT_INVALID) : answer(binding);
}

export function envelope(length: i32): usize {
  const input = new Input(length);
  const description = parseObject(input.line());
  const form = textOf(description, 'form');
  const json = form.is('json') ? parse(input.rest()) : null;
  const digest = form.is('bytes') ? digestHex(input.rest()) : json === null ? null : digestHex(canonical(json));
  const made = Envelope.derive(digest, description);
  return rejected() ? refuseProblem(Refusal.ENVELOPE_INVALID) : answer(made.write(made.id()));
}
