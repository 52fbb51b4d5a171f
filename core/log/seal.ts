// A seal ends a commit. Its signature comes first in its line, and covers all that follows it.
import { Role, SIGNATURE_BYTES } from '../authority/artifact';
import { Authorization, Grant, Trust } from '../authority/trust';
import { fromHex, Span, Writer } from '../bytes';
import { Claims } from '../ed25519';
import { Head } from './head';
import { Holds, Layout, Record } from './record';

export const SEAL_START = '{"@seal":"';

export const SEAL = new Layout();

export namespace SealField {
  export const SIGNATURE = SEAL.add('@seal', Holds.Signature);
  export const AUTHORIZATION = SEAL.add('authorization', Holds.Count);
  export const PREV = SEAL.add('prev', Holds.Digest);
  export const ROOT = SEAL.add('root', Holds.Digest);
  export const SEGMENT = SEAL.add('segment', Holds.Count);
  export const SIGNER = SEAL.add('signer', Holds.Name);
  export const SIZE = SEAL.add('size', Holds.Count);
  export const STORE = SEAL.add('store', Holds.Name);
}

export function readSeal(seal: Record, line: Span): bool {
  return seal.read(line) && seal.present === (1 << SEAL.keys.length) - 1;
}

export function writeSeal(head: Head, authorization: Authorization, signer: Grant, signature: Span): Span {
  const seal = new Record(SEAL).setText(SealField.SIGNATURE, signature);
  seal.setCount(SealField.AUTHORIZATION, authorization.artifact.generation).setText(SealField.SIGNER, signer.name);
  seal.setText(SealField.PREV, head.seal).setText(SealField.ROOT, head.root()).setCount(SealField.SIZE, head.size);
  return seal.setCount(SealField.SEGMENT, head.segment).setText(SealField.STORE, head.store).write(new Writer(512));
}

/** The line names its signer and authorization briefly. The message binds their key and digest as well. */
export function sealMessage(line: Span, authorization: Authorization, signer: Grant): Span {
  const signedFrom = SEAL_START.length + (SIGNATURE_BYTES << 1) + 2;
  const message = new Writer(512).ascii('forewrit/seal/v1\nreceipt-signer\n').bytes(signer.key).byte(0x0a);
  return message.bytes(authorization.artifact.digest).ascii('\n{').bytes(line.slice(signedFrom, line.length)).span();
}

export function claimSeal(claims: Claims, tag: u32, line: Span, authorization: Authorization, signer: Grant): bool {
  const signature = fromHex(line.slice(SEAL_START.length, SEAL_START.length + (SIGNATURE_BYTES << 1)));
  return claims.add(tag, fromHex(signer.key), sealMessage(line, authorization, signer), signature);
}

/** Whether the key might seal a tree of this size in this store, over receipts made up to `time`. */
export function maySeal(
  trust: Trust,
  authorization: Authorization,
  signer: Grant,
  store: Span,
  size: i64,
  time: i64,
): bool {
  if (!signer.may(Role.Receipts) || time >= authorization.artifact.expires) return false;
  const retirement = trust.retirementOf(signer.key);
  return retirement === null || size <= retirement.lastSize(store);
}
