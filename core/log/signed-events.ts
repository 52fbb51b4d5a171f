// Receipts that carry somebody's own signed artifact: an override, a rejection or a recovery action.
// The gate and the verifier both apply these checks, so the gate writes nothing that would not verify.
import { Artifact, Role } from '../authority/artifact';
import { Authorization } from '../authority/trust';
import { Span } from '../bytes';
import { Event } from '../codes';
import { Override } from '../decision/override';
import { closed, countOf, has, hexOf, objectOf, parseObject, textOf } from '../fields';
import { isUnattended } from '../recovery';
import { Field } from './receipt';
import { Record } from './record';

/** Notes a problem unless the artifact fits its receipt. `sealBefore` is the seal that the receipt's commit follows. */
export function checkSignedEvent(receipt: Record, authorization: Authorization, sealBefore: Span): Artifact {
  const isExit = receipt.text(Field.EVENT).is(Event.RECOVERY_EXIT);
  const artifact = isExit ? checkExit(receipt, authorization, sealBefore) : checkAnswer(receipt, authorization);
  if (!artifact.authorization.equals(authorization.artifact.digest))
    artifact.fail('was signed under another authorization');
  if (receipt.count(Field.TIME) >= artifact.expires) artifact.fail('has expired');
  return artifact;
}

function checkAnswer(receipt: Record, authorization: Authorization): Artifact {
  const answer = new Override(parseObject(receipt.text(Field.ARTIFACT)));
  const grant = authorization.grantFor(answer.artifact, Role.Overrides);
  if (grant === null || !receipt.holds(Field.APPROVER, grant.name))
    answer.artifact.fail('is not signed by an approver');
  if (
    !receipt.holds(Field.REQUEST, answer.request) ||
    answer.approves !== receipt.text(Field.EVENT).is(Event.OVERRIDE)
  ) {
    answer.artifact.fail('answers another request');
  }
  return answer.artifact;
}

function checkExit(receipt: Record, authorization: Authorization, sealBefore: Span): Artifact {
  const action = new Artifact(parseObject(receipt.text(Field.ARTIFACT)), 'recovery');
  const payload = action.payload;
  const grant = authorization.grantFor(action, Role.Recovery);
  const primary = objectOf(payload, 'primary');
  closed(payload, 'cause epoch fallback latch lost primary');
  objectOf(payload, 'fallback');
  if (grant === null) action.fail('is not signed by a recovery administrator');
  else if (!grant.attended && (has(payload, 'lost') || !isUnattended(textOf(payload, 'cause')))) {
    action.fail('needs an attended key for this cause');
  }
  const isHere =
    receipt.holds(Field.STORE, textOf(primary, 'store')) &&
    receipt.count(Field.SEQ) === countOf(primary, 'size') &&
    sealBefore.equals(hexOf(primary, 'seal')) &&
    receipt.count(Field.RECOVERY) === countOf(payload, 'latch') &&
    receipt.count(Field.EPOCH) === countOf(payload, 'epoch');
  if (!isHere) action.fail('was made for another stream, tail or latch');
  return action;
}
