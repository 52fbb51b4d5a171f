// Ed25519 verifiers disagree about odd encodings. These byte checks refuse them before any host sees a signature.
// The core does no curve arithmetic: a verdict holds only once the host has checked its claims.
import { Span, Writer } from './bytes';

export const KEY_BYTES: i32 = 32;
export const SIGNATURE_BYTES: i32 = 64;

// Numbers are four 64-bit limbs, least significant first, as on the wire.
const NUMBER_BYTES: i32 = 32;
const GROUP_ORDER = memory.data<u64>([0x5812631a5cf5d3ed, 0x14def9dea2f79cd6, 0, 0x1000000000000000]);
const PRIME_LESS_ONE = memory.data<u64>([
  0xffffffffffffffec, 0xffffffffffffffff, 0xffffffffffffffff, 0x7fffffffffffffff,
]);
const TWO = memory.data<u64>([2, 0, 0, 0]);
const ORDER_EIGHT_Y = memory.data<u64>([
  0xb027b2c28f95e826, 0xf098eff289f4c345, 0x3933c6d305acdfd5, 0x05fc536d880238b1,
]);
const ORDER_EIGHT_MINUS_Y = memory.data<u64>([
  0x4fd84d3d706a17c7, 0x0f67100d760b3cba, 0xc6cc392cfa53202a, 0x7a03ac9277fdc74e,
]);
const ALL_BITS: u64 = u64.MAX_VALUE;
const WITHOUT_SIGN: u64 = u64.MAX_VALUE >> 1;

/** Canonical and not of small order. Whether it is on the curve, or has a torsion component, is for the host. */
export function isSoundKey(key: Span): bool {
  return key.length === KEY_BYTES && isSoundPoint(key.start);
}

/** R is canonical and not of small order, and S is below the group order. */
export function isSoundSignature(signature: Span): bool {
  return (
    signature.length === SIGNATURE_BYTES &&
    isSoundPoint(signature.start) &&
    compare(signature.start + NUMBER_BYTES, ALL_BITS, GROUP_ORDER) < 0
  );
}

/** The small-order points have y = 0, 1, -1 or one of two more values. No other point has an unused sign bit. */
function isSoundPoint(point: usize): bool {
  return (
    compare(point, WITHOUT_SIGN, TWO) >= 0 &&
    compare(point, WITHOUT_SIGN, PRIME_LESS_ONE) < 0 &&
    compare(point, WITHOUT_SIGN, ORDER_EIGHT_Y) !== 0 &&
    compare(point, WITHOUT_SIGN, ORDER_EIGHT_MINUS_Y) !== 0
  );
}

function compare(number: usize, topLimbMask: u64, bound: usize): i32 {
  for (let at = NUMBER_BYTES - 8, mask = topLimbMask; at >= 0; at -= 8, mask = ALL_BITS) {
    const limb = load<u64>(number + at) & mask;
    const boundLimb = load<u64>(bound + at);
    if (limb !== boundLimb) return limb < boundLimb ? -1 : 1;
  }
  return 0;
}

/**
 * The signatures that a verdict depends on. Each is written as a tag and the message's length (both u32,
 * little-endian), then the key, the signature and the message. The tag tells the host which one failed.
 */
@final
export class Claims {
  private wire: Writer = new Writer();

  /** False, with nothing added, if the key or the signature is unsound. */
  add(tag: u32, key: Span, message: Span, signature: Span): bool {
    if (!isSoundKey(key) || !isSoundSignature(signature)) return false;
    const header = this.wire.reserve(8);
    store<u32>(header, tag);
    store<u32>(header, message.length, 4);
    this.wire.length += 8;
    this.wire.bytes(key).bytes(signature).bytes(message);
    return true;
  }

  span(): Span {
    return this.wire.span();
  }
}
