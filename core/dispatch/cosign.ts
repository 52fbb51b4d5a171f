// Public keys in SPKI PEM, and signatures in cosign's bundles. Whatever key a bundle carries is never read.
import { fromBase64 } from '../base64';
import { Span, toHex, Writer } from '../bytes';
import { isSoundKey, isSoundSignature } from '../ed25519';
import { parse } from '../json/parse';
import { ABSENT, at, says, textAt } from './values';

const PEM_START = '-----BEGIN PUBLIC KEY-----';
const ED25519_PREFIX = '302a300506032b6570032100';
const P256_PREFIX = '3059301306072a8648ce3d020106082a8648ce3d03010703420004';
const SCALAR_BYTES: i32 = 32;

/** An Ed25519 key of 32 bytes, the 64 bytes of a P-256 point, or nothing. */
export function readKey(pem: Span): Span {
  let from = 0;
  while (from < pem.length && !pem.slice(from, pem.length).startsWith(PEM_START)) from++;
  from += PEM_START.length;
  const der = fromBase64(pem.slice(from, max(from, pem.indexOf(0x2d, from))), true);
  const hex = toHex(der);
  if (der.length === 91 && hex.startsWith(P256_PREFIX)) return der.slice(27, 91);
  const key = der.slice(12, 44);
  return der.length === 44 && hex.startsWith(ED25519_PREFIX) && isSoundKey(key) ? key : der.slice(0, 0);
}

/** Who holds a key also holds its negation, which on either curve starts with the same 31 bytes. */
export function holderOf(key: Span): Span {
  return key.slice(0, min(key.length, 31));
}

/** The 64 bytes of the signature in a bundle, if it is well formed for this key. */
export function readSignature(file: Span, key: Span): Span | null {
  const parsed = parse(file);
  const bundle = parsed === null ? ABSENT : parsed;
  let signature = fromBase64(textAt(bundle, 'base64Signature'), true);
  if (says(bundle, 'mediaType', 'application/vnd.dev.sigstore.bundle.v0.3+json')) {
    // Like cosign, this needs both to be there, and relies on neither.
    const signed = at(bundle, 'messageSignature');
    if (at(signed, 'messageDigest').size === 0 || at(bundle, 'verificationMaterial').size === 0) return null;
    signature = fromBase64(textAt(signed, 'signature'), true);
  }
  if (key.length === 2 * SCALAR_BYTES) return fromDer(signature);
  return key.length > 0 && isSoundSignature(signature) ? signature : null;
}

/** A sequence of two positive integers, each in its shortest form. */
function fromDer(der: Span): Span | null {
  const out = new Writer();
  let from = 2;
  while (from + 2 < der.length && der.at(from) === 2) {
    const size = <i32>der.at(from + 1);
    const padding = <i32>(der.at(from + 2) === 0);
    const digits = der.slice(from + 2 + padding, from + 2 + size);
    if (<u32>(digits.length - 1) >= <u32>SCALAR_BYTES || <i32>(digits.at(0) >> 7) !== padding) return null;
    for (let i = digits.length; i < SCALAR_BYTES; i++) out.byte(0);
    out.bytes(digits);
    from += 2 + size;
  }
  const isWhole = from === der.length && der.at(0) === 0x30 && <i32>der.at(1) === from - 2;
  return isWhole && out.length === 2 * SCALAR_BYTES ? out.span() : null;
}
