import { answer, Input, refuse } from '../abi';
import { Span } from '../bytes';
import { Refusal } from '../codes';
import { Bundle } from '../dispatch/bundle';
import { checkContext } from '../dispatch/context';
import { Evidence } from '../dispatch/evidence';
import { Files, MAX_DOCUMENT_DEPTH } from '../dispatch/files';
import { checkProviderKeys, providerOf } from '../dispatch/provider';
import { checkObservation, checkReceipt } from '../dispatch/replies';
import { timeAt } from '../dispatch/time';
import { ABSENT, at, isToken, join, spells, textAt, wholeAt } from '../dispatch/values';
import { begin, end, need } from '../dispatch/verdict';
import { explainProblem, Profile, parse, sawFloat } from '../json/parse';
import { canonical } from '../json/write';

const MAX_REQUEST_ID_BYTES: i32 = 128;

/** Input: one JSON text. Answer: the canonical form that high-impact actions use, with its final newline. */
export function canonicalize_dispatch(length: i32): usize {
  const value = parse(new Input(length).rest(), MAX_DOCUMENT_DEPTH, Profile.Dispatch);
  if (value === null) return refuse('artifact_json_invalid', explainProblem());
  if (sawFloat()) return refuse('floating_point_not_allowed', Span.of('a number is not an integer'));
  return answer(join(canonical(value, Profile.Dispatch), '\n'));
}

/**
 * Input: a line of options (hosts/portable/dispatch/judge.ts), then the bytes of the files.
 * Answer: the verdict with what was established, and the signatures that it depends on.
 */
export function check_dispatch(length: i32): usize {
  const input = new Input(length);
  const options = parse(input.line(), MAX_DOCUMENT_DEPTH, Profile.Dispatch);
  if (options === null) return refuse(Refusal.INPUT_INVALID, explainProblem());
  begin();
  const stage = textAt(options, 'stage');
  const requestId = textAt(options, 'requestId');
  const asked = at(options, 'asked');
  const files = new Files(at(options, 'files'), input.rest(), wholeAt(options, 'forged'));
  need(isRequestId(requestId), 'request_id_invalid');
  const now = timeAt(options, 'now');
  const bundle = new Bundle(files, requestId, asked === ABSENT ? now : timeAt(options, 'since'), now);
  const issuing = spells(stage, 'issue');
  const isReview = spells(stage, 'review');
  const isRoute = spells(stage, 'route');
  if (!issuing && !isReview && !isRoute) bundle.loadDecision(!spells(stage, 'replay'));
  const evidence = new Evidence(bundle);
  if (asked === ABSENT && !isRoute) evidence.check();
  const provider = providerOf(bundle);
  if (asked === ABSENT) {
    checkProviderKeys(bundle, provider);
    checkContext(bundle, evidence, at(options, 'live'), spells(stage, 'dispatch'));
  } else if (spells(stage, 'execution')) checkReceipt(bundle, provider, asked);
  else checkObservation(bundle, provider, asked, isReview);
  return answer(end(), files.claims.end());
}

function isRequestId(text: Span): bool {
  const startsPlainly = text.at(0) >= 0x30 && text.at(0) !== 0x5f;
  return isToken(text) && text.length <= MAX_REQUEST_ID_BYTES && text.indexOf(0x3a) < 0 && startsPlainly;
}
