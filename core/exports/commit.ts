import { answer, Input, refuse, refuseProblem } from '../abi';
import { Role, SIGNATURE_BYTES } from '../authority/artifact';
import { activeAuthority } from '../authority/authority';
import { Grant } from '../authority/trust';
import { Span, toHex, Writer } from '../bytes';
import { Refusal } from '../codes';
import { Decision } from '../decision/decision';
import { Moment } from '../decision/moment';
import { Claims } from '../ed25519';
import { flagOf, hexOf, objectOf, parseObject, zeros } from '../fields';
import { Json } from '../json/value';
import { Commit } from '../log/commit';
import { Head } from '../log/head';
import { claimSeal, maySeal, sealMessage, writeSeal } from '../log/seal';
import { Members } from '../members';
import { rejected } from '../problem';
import { digestHex } from '../sha256';
import { LANES } from '../sha256-lanes';
import { readCall } from './decide';

const NOTE_MARK = '+';

export function commit(length: i32): usize {
  const input = new Input(length);
  const authority = activeAuthority();
  const context = parseObject(input.line());
  const moment = new Moment(objectOf(context, 'moment'), authority.release.expires);
  const head = new Head(objectOf(context, 'head'));
  const draft = new Commit(authority, moment, head, hexOf(context, 'seed', 16), min(length << 1, 1 << 20) + 2048);
  if (rejected()) return refuseProblem(Refusal.INPUT_INVALID);
  const sizeBefore = head.size;
  if (flagOf(context, 'roll') || head.segment === 0) draft.startSegment();
  const decisions: Decision[] = [];
  while (!input.done && !rejected()) {
    const line = input.line();
    const isNote = line.startsWith(NOTE_MARK);
    if (!isNote) decisions.push(readCall(line, input, moment).decide());
    if (decisions.length > 0 && (isNote || input.done || decisions.length === LANES)) {
      draft.addDecisions(decisions);
      decisions.length = 0;
    }
    if (isNote && !rejected()) draft.addNote(line.slice(1, line.length));
  }
  if (rejected()) return refuseProblem(draft.stoppedAtLimit ? Refusal.LIMIT_UNSUPPORTED : Refusal.RECEIPT_INVALID);
  if (head.size === sizeBefore) return refuse(Refusal.RECEIPT_INVALID, Span.of('a commit needs a receipt'));
  const signer = signerOf(context, head, moment.time);
  if (signer === null) return refuseSigner();

  const authorization = authority.release.trust.current;
  const message = sealMessage(writeSeal(head, authorization, signer, zeros(SIGNATURE_BYTES)), authorization, signer);
  const summary = new Members(new Writer(4096)).json('head', head.write()).text('message', message);
  summary.json('results', draft.results.end()).count('time', moment.time);
  return answer(summary.end().span(), draft.claims.span(), draft.lines.span(), draft.cases.out.span());
}

/** Takes the head that `commit` gave and the signature over its message. Gives the next head and the seal's line. */
export function seal(length: i32): usize {
  const input = new Input(length);
  const context = parseObject(input.line());
  const head = new Head(objectOf(context, 'head'));
  const signer = signerOf(context, head, 0);
  const signature = input.rest();
  if (rejected()) return refuseProblem(Refusal.INPUT_INVALID);
  if (signer === null) return refuseSigner();
  const authorization = activeAuthority().release.trust.current;
  const line = writeSeal(head, authorization, signer, toHex(signature));
  const claims = new Claims();
  if (signature.length !== SIGNATURE_BYTES || !claimSeal(claims, 0, line, authorization, signer)) {
    return refuse(Refusal.SIGNATURE_INVALID, Span.of('the signer gave something that is not an Ed25519 signature'));
  }
  head.seal = digestHex(line);
  head.authorization = authorization.artifact.generation;
  return answer(head.write(), claims.span(), new Writer(512).bytes(line).byte(0x0a).span());
}

function signerOf(context: Json, head: Head, time: i64): Grant | null {
  const authority = activeAuthority();
  const trust = authority.release.trust;
  const signer = authority.liveGrant(hexOf(context, 'signer'), Role.Receipts);
  const fitsHead = head.deployment.equals(trust.deployment) && head.authorization <= trust.current.artifact.generation;
  return signer !== null && fitsHead && maySeal(trust, trust.current, signer, head.store, head.size, time)
    ? signer
    : null;
}

function refuseSigner(): usize {
  return refuse(
    Refusal.SIGNER_UNAUTHORIZED,
    Span.of('the active signer authorization does not let this key seal this log'),
  );
}
