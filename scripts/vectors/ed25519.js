// Prints vectors/ed25519.json. Each verdict follows from how the case is built, never from running a verifier.
import { createHash } from 'node:crypto';
import { Point } from '@noble/ed25519';

const { n: ORDER, p: PRIME } = Point.CURVE();
const SIGN_BIT = 1n << 255n;
const EMPTY = Buffer.alloc(0);

const hex = (bytes) => Buffer.from(bytes).toString('hex');
const encode = (number) => Buffer.from(number.toString(16).padStart(64, '0'), 'hex').reverse();
const decode = (bytes) => BigInt(`0x${hex(bytes.toReversed())}`);
const hashToScalar = (...parts) =>
  decode(parts.reduce((hash, part) => hash.update(part), createHash('sha512')).digest()) % ORDER;
const times = (point, scalar) => point.multiplyUnsafe(scalar);

function first(candidate) {
  for (let attempt = 0n; ; attempt++) {
    const found = candidate(attempt);
    if (found) return found;
  }
}

function pointAt(y) {
  try {
    return Point.fromBytes(encode(y));
  } catch {
    return undefined;
  }
}

const eighth = first((y) => {
  const point = pointAt(y);
  const torsion = point && times(point, ORDER - 1n).add(point);
  return torsion && !times(torsion, 4n).is0() && torsion;
});
const smallOrder = [0n, 1n, 2n, 3n, 4n, 5n, 6n, 7n].map((multiple) => times(eighth, multiple));

/** The canonical encoding first, then those with y + p or with a sign on x = 0. */
function encodingsOf(point) {
  const { x, y } = point.toAffine();
  const ys = y + PRIME < SIGN_BIT ? [y, y + PRIME] : [y];
  const signs = x === 0n ? [0n, SIGN_BIT] : [(x & 1n) * SIGN_BIT];
  return ys.flatMap((value) => signs.map((sign) => encode(value + sign)));
}

const secret = hashToScalar('forewrit test key');
const honestPoint = times(Point.BASE, secret);
const honestKey = honestPoint.toBytes();

/** Signs with torsion added to the key or R. `exact` says whether the cofactorless equation holds. */
function signed({ message, a = secret, keyTorsion = Point.ZERO, key, r, nonceTorsion = Point.ZERO, R }) {
  key ??= times(Point.BASE, a).add(keyTorsion).toBytes();
  r ??= hashToScalar('forewrit test nonce', key, message, nonceTorsion.toBytes());
  R ??= times(Point.BASE, r).add(nonceTorsion).toBytes();
  const k = hashToScalar(R, key, message);
  const signature = Buffer.concat([R, encode((r + k * a) % ORDER)]);
  return { key, message, signature, exact: times(keyTorsion, k).add(nonceTorsion).is0() };
}

const signedWhere = (exact, options) =>
  first((attempt) => {
    const triple = signed({ ...options, message: Buffer.from(`attempt ${attempt}`) });
    return triple.exact === exact && triple;
  });

const cases = [];
function add(name, refusedBy, { key, message, signature }) {
  cases.push({
    name,
    key: hex(key),
    message: hex(message),
    signature: hex(signature),
    valid: refusedBy === null,
    refusedBy,
  });
}

const honest = signed({ message: Buffer.from('forewrit') });
const withS = (S) => ({ ...honest, signature: Buffer.concat([honest.signature.subarray(0, 32), encode(S)]) });
const withR = (R) => ({ ...honest, signature: Buffer.concat([R, honest.signature.subarray(32)]) });
const honestS = decode(honest.signature.subarray(32));

add('honest', null, honest);
add('honest, empty message', null, signed({ message: EMPTY }));
add('honest, 300-byte message', null, signed({ message: Buffer.alloc(300, 'forewrit') }));
add('another message', 'equation', { ...honest, message: Buffer.from('forewriT') });
add('another key', 'equation', { ...honest, key: honestPoint.double().toBytes() });
add('the key negated', 'equation', { ...honest, key: encode(decode(honestKey) ^ SIGN_BIT) });
add('S is zero', 'equation', withS(0n));
add('S is one below the order', 'equation', withS(ORDER - 1n));
add('S is the order', 'bytes', withS(ORDER));
add('S plus the order', 'bytes', withS(honestS + ORDER));
add('S with its top bit set', 'bytes', withS(honestS + SIGN_BIT));

for (const [multiple, point] of smallOrder.entries()) {
  for (const [variant, encoding] of encodingsOf(point).entries()) {
    const which = `${multiple}T${variant === 0 ? '' : `, non-canonical ${variant}`}`;
    add(`small-order key ${which}`, 'bytes', signedWhere(true, { a: 0n, keyTorsion: point, key: encoding }));
    add(`small-order R ${which}`, 'bytes', signed({ message: EMPTY, r: 0n, R: encoding }));
  }
}

const largeOrderY = first((y) => y > 1n && pointAt(y) && y);
const offCurveY = first((y) => !pointAt(y) && y);
add('non-canonical key of large order', 'bytes', { ...honest, key: encode(largeOrderY + PRIME) });
add('non-canonical R of large order', 'bytes', withR(encode(largeOrderY + PRIME)));
add('key off the curve', 'equation', { ...honest, key: encode(offCurveY) });
add('R off the curve', 'equation', withR(encode(offCurveY)));

for (const multiple of [1, 2, 4]) {
  const torsion = smallOrder[multiple];
  const both = { keyTorsion: torsion, nonceTorsion: torsion };
  add(
    `R plus ${multiple}T, valid only with the cofactor`,
    'equation',
    signed({ message: EMPTY, nonceTorsion: torsion }),
  );
  add(`key plus ${multiple}T, valid only with the cofactor`, 'equation', signedWhere(false, { keyTorsion: torsion }));
  add(`key plus ${multiple}T, valid either way`, 'torsion', signedWhere(true, { keyTorsion: torsion }));
  add(`key and R plus ${multiple}T, valid either way`, 'torsion', signedWhere(true, both));
}

const description =
  'Ed25519 cases, in hexadecimal. T is a point of order 8. refusedBy names the first check that fails: ' +
  'bytes (a non-canonical or small-order key or R, or S not below the order), equation (cofactorless), ' +
  'or torsion (the key is outside the prime-order subgroup).';
console.log(JSON.stringify({ description, cases }, null, 2));
