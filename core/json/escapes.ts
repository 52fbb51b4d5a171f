// String escapes in both directions (RFC 8259, section 7; RFC 8785, section 3.2.2.2).

export const QUOTE: u32 = 0x22;
export const BACKSLASH: u32 = 0x5c;
export const SLASH: u32 = 0x2f;
export const LETTER_U: u32 = 0x75;

/** One bit for each byte that a string cannot hold as it is: a quote, a backslash or a control character. */
export function specialLanes(chunk: v128): i32 {
  // Flipping bit 1 moves the quote to 0x20, next to the control characters, so one comparison finds them all.
  const quoteOrControl = i8x16.le_u(v128.xor(chunk, i8x16.splat(2)), i8x16.splat(0x20));
  return i8x16.bitmask(v128.or(quoteOrControl, i8x16.eq(chunk, i8x16.splat(<i8>BACKSLASH))));
}

/** The byte that a backslash and this letter stand for, or 0. */
export function byteOfLetter(letter: u32): u32 {
  if (letter === QUOTE || letter === BACKSLASH || letter === SLASH) return letter;
  if (letter === 0x6e) return 0x0a;
  if (letter === 0x74) return 0x09;
  if (letter === 0x72) return 0x0d;
  if (letter === 0x62) return 0x08;
  return letter === 0x66 ? 0x0c : 0;
}

/** The letter of the canonical escape for a special byte. */
export function letterOfByte(byte: u32): u32 {
  if (byte >= 0x20) return byte;
  // Bytes 8 to 13 are b, t, n, u, f and r.
  return byte - 8 < 6 ? <u32>(<u64>0x7266756e7462 >> ((byte - 8) << 3)) & 0xff : LETTER_U;
}

/** The canonical four hexadecimal digits of a control character, as they lie in memory. */
export function hexOfControl(byte: u32): u32 {
  const low = byte & 15;
  return 0x00303030 + ((byte >> 4) << 16) + ((low + (low < 10 ? 0x30 : 0x57)) << 24);
}

/** The value of four hexadecimal digits, or -1. */
export function readCodeUnit(at: usize): i32 {
  const text = load<u32>(at);
  // Adding 0x80 - bound to an ASCII byte sets its top bit if it reaches the bound.
  const digits = (text + 0x50505050) & ~(text + 0x46464646);
  const lower = text | 0x20202020;
  const letters = (lower + 0x1f1f1f1f) & ~(lower + 0x19191919);
  return ((~(digits | letters) | text) & 0x80808080) === 0 ? <i32>inline.always(valueOfHex(text)) : -1;
}

function valueOfHex(digits: u32): u32 {
  const nibbles = (digits & 0x0f0f0f0f) + ((digits >> 6) & 0x01010101) * 9;
  const pairs = (nibbles << 4) | (nibbles >> 8);
  return ((pairs & 0xff) << 8) | ((pairs >> 16) & 0xff);
}

/** Decodes the inside of a string that the parser has checked, and gives the end of what it wrote. */
export function decodeEscapes(at: usize, end: usize, target: usize): usize {
  while (at < end) {
    const chunk = v128.load(at);
    v128.store(target, chunk);
    const plain = <usize>ctz(i8x16.bitmask(i8x16.eq(chunk, i8x16.splat(<i8>BACKSLASH))) | 0x10000);
    if (at + plain >= end) return target + (end - at);
    at += plain;
    target += plain;
    if (plain === 16) continue;
    do {
      const letter = <u32>load<u8>(at, 1);
      if (letter !== LETTER_U) {
        store<u8>(target++, inline.always(byteOfLetter(letter)));
        at += 2;
        continue;
      }
      let point = inline.always(valueOfHex(load<u32>(at, 2)));
      at += 6;
      if (point >> 11 === 0xd800 >> 11) {
        point = 0x10000 + ((point & 0x3ff) << 10) + (valueOfHex(load<u32>(at, 2)) & 0x3ff);
        at += 6;
      }
      target = encodeCodePoint(point, target);
    } while (<u32>load<u8>(at) === BACKSLASH);
  }
  return target;
}

function encodeCodePoint(point: u32, target: usize): usize {
  if (point < 0x80) {
    store<u8>(target, point);
    return target + 1;
  }
  // The last three bytes of the longest form, as they lie in memory. A shorter form drops the first of them.
  const following = 0x808080 | ((point >> 12) & 0x3f) | ((point << 2) & 0x3f00) | ((point << 16) & 0x3f0000);
  if (point < 0x800) {
    store<u16>(target, (following >> 8) | 0xc0);
    return target + 2;
  }
  if (point < 0x10000) {
    store<u32>(target, following | 0xe0);
    return target + 3;
  }
  store<u32>(target, (following << 8) | 0xf0 | (point >> 18));
  return target + 4;
}
