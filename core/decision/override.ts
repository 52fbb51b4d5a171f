// A person's signed answer to one exact request.
import { Artifact, Role } from '../authority/artifact';
import { Authority } from '../authority/authority';
import { Grant } from '../authority/trust';
import { Span, Writer } from '../bytes';
import { choiceOf, closed, countOf, hexOf, textOf } from '../fields';
import { Json } from '../json/value';
import { Members } from '../members';
import { digestHex } from '../sha256';
import { CLOCK_TOLERANCE_MS, Moment } from './moment';
import { Request } from './request';

const MAX_LIFETIME_MS: i64 = 3_600_000;
const REQUEST_ID_BYTES: i32 = 16;

/** Equal for two calls exactly when they ask for the same thing. It is not salted, so it never enters a log. */
export function requestKey(request: Request, argumentsDigest: Span, taints: Span): Span {
  const key = new Members(new Writer()).text('agent', request.agent).text('args', argumentsDigest);
  key.text('operation', request.operation).text('purpose', request.purpose).text('subject', request.subject);
  return digestHex(key.json('taints', taints).text('tenant', request.tenant).end().span());
}

/** What an approver signs. The salt stays with the waiting request and the case. */
export function bindingOf(key: Span, salt: Span, authority: Span): Span {
  return digestHex(new Writer().ascii('forewrit/request/v1\n').bytes(salt).bytes(key).bytes(authority).span());
}

@final
export class Override {
  readonly artifact: Artifact;
  readonly request: Span;
  readonly approves: bool;

  constructor(signed: Json) {
    const artifact = new Artifact(signed, 'override');
    this.artifact = artifact;
    this.request = hexOf(artifact.payload, 'request', REQUEST_ID_BYTES);
    this.approves = choiceOf(textOf(artifact.payload, 'decision'), 'reject approve') === 1;
    closed(artifact.payload, 'binding decision epoch request');
    if (artifact.expires - artifact.issued > MAX_LIFETIME_MS) artifact.fail('lasts longer than 3,600 seconds');
  }

  /** Its signer's grant, if it holds now for the request with this binding. */
  approver(authority: Authority, moment: Moment, binding: Span): Grant | null {
    const artifact = this.artifact;
    const authorization = authority.release.trust.current;
    const holds =
      hexOf(artifact.payload, 'binding').equals(binding) &&
      countOf(artifact.payload, 'epoch') === moment.epoch &&
      artifact.issued <= moment.time + CLOCK_TOLERANCE_MS &&
      moment.time < artifact.expires &&
      artifact.authorization.equals(authorization.artifact.digest) &&
      authority.liveGrant(artifact.signer, Role.Overrides) !== null &&
      !authority.release.revoked.overrides.has(this.request);
    return holds ? authorization.grantFor(artifact, Role.Overrides) : null;
  }
}
