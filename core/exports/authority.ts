import { answer, Input, keep, refuseProblem } from '../abi';
import { signingMessage } from '../authority/artifact';
import { Authority, activeAuthority, setLoaded } from '../authority/authority';
import { Release } from '../authority/release';
import { requireSuccession } from '../authority/succession';
import { Trust } from '../authority/trust';
import { Span, Writer } from '../bytes';
import { Refusal } from '../codes';
import { Claims } from '../ed25519';
import { parseObject } from '../fields';
import { canonical } from '../json/write';
import { Items, Members } from '../members';
import { rejected } from '../problem';
import { digestHex } from '../sha256';

export function load_trust(length: i32): usize {
  const claims = new Claims();
  const trust = new Trust(parseObject(new Input(length).rest()), claims);
  if (rejected()) return refuseProblem(Refusal.TRUST_INVALID);
  setLoaded(trust, null);
  keep();
  return answer(describe(trust).end().span(), claims.span());
}

export function load_release(length: i32): usize {
  const claims = new Claims();
  const release = new Release(parseObject(new Input(length).rest()), claims);
  if (rejected()) return refuseProblem(Refusal.RELEASE_INVALID);
  const authority = new Authority(release);
  if (rejected()) return refuseProblem(Refusal.RELEASE_INVALID);
  setLoaded(release.trust, authority);
  keep();
  const summary = describe(release.trust).text('digest', authority.digest).count('expires', release.expires);
  return answer(summary.json('floors', release.floors()).end().span(), claims.span());
}

/** Answers if the given release may replace the loaded one. Its own `load_release` checks it otherwise. */
export function check_succession(length: i32): usize {
  const next = new Release(parseObject(new Input(length).rest()), new Claims());
  if (rejected()) return refuseProblem(Refusal.RELEASE_INVALID);
  requireSuccession(activeAuthority().release, next);
  return rejected() ? refuseProblem(Refusal.RELEASE_OUT_OF_ORDER) : answer(Span.allocate(0));
}

/** For the body of an artifact: the message to sign, and its digest. */
export function artifact_message(length: i32): usize {
  const digest = digestHex(canonical(parseObject(new Input(length).rest())));
  return rejected() ? refuseProblem(Refusal.INPUT_INVALID) : answer(signingMessage(digest), digest);
}

function describe(trust: Trust): Members {
  const fingerprints = new Items();
  for (let i = 0; i < trust.fingerprints.length; i++) {
    fingerprints.next().byte(0x22).bytes(trust.fingerprints[i]).byte(0x22);
  }
  return new Members(new Writer())
    .text('authorization', trust.current.artifact.digest)
    .text('deployment', trust.deployment)
    .json('fingerprints', fingerprints.end());
}
