import { Span, Writer } from './bytes';

const PAD: u32 = 0x3d;
const MAX_PADS: i32 = 2;

/**
 * Empty unless the text is the one padded encoding of its bytes (RFC 4648, section 4).
 * PEM and cosign are `lax`: they skip white space, and ignore the spare bits of the last digit.
 */
export function fromBase64(text: Span, lax: bool = false): Span {
  const bytes = new Writer(text.length);
  let pending: u32 = 0;
  let bits: u32 = 0;
  let pads = 0;
  for (let at = 0; at < text.length; at++) {
    const byte = text.at(at);
    const digit = digitOf(byte);
    if (digit >= 0 && pads === 0) {
      pending = (pending << 6) | digit;
      bits += 6;
      if (bits < 8) continue;
      bits -= 8;
      store<u8>(bytes.start + bytes.length++, pending >> bits);
      pending &= (1 << bits) - 1;
    } else if (byte === PAD) pads++;
    else if (!lax || byte > 0x20) pads = MAX_PADS + 1;
  }
  // Each pad stands for two spare bits.
  const isWhole = pads <= MAX_PADS && bits === (<u32>pads) << 1;
  return bytes.span(isWhole && (lax || pending === 0) ? 0 : bytes.length);
}

function digitOf(byte: u32): i32 {
  let digit = select<i32>(62, -1, byte === 0x2b);
  digit = select<i32>(63, digit, byte === 0x2f);
  digit = select<i32>(byte + 4, digit, byte - 0x30 < 10);
  digit = select<i32>(byte - 0x41, digit, byte - 0x41 < 26);
  return select<i32>(byte - 0x47, digit, byte - 0x61 < 26);
}
