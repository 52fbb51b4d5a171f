// Byte ranges and a growing buffer. Text in the core is UTF-8 bytes; `string` is only for ASCII constants.

/** Every buffer may be read, and every Writer written, this far past its end, so that loops can work in whole vectors. */
export const SLACK: i32 = 32;

export const DIGEST_BYTES: i32 = 32;

/** A view of bytes that somebody else owns. */
@final
export class Span {
  constructor(
    public start: usize,
    public length: i32,
  ) {}

  static allocate(length: i32): Span {
    return new Span(heap.alloc(length + SLACK), length);
  }

  static of(ascii: string): Span {
    return new Writer(ascii.length).ascii(ascii).span();
  }

  get end(): usize {
    return this.start + this.length;
  }

  at(index: i32): u32 {
    return load<u8>(this.start + index);
  }

  /** The bytes in [from, to). */
  slice(from: i32, to: i32): Span {
    return new Span(this.start + from, to - from);
  }

  copy(): Span {
    const copy = Span.allocate(this.length);
    memory.copy(copy.start, this.start, this.length);
    return copy;
  }

  equals(other: Span): bool {
    return this.length === other.length && sameBytes(this.start, other.start, this.length);
  }

  /** Byte order, which for UTF-8 is code point order. */
  compare(other: Span): i32 {
    const order = memory.compare(this.start, other.start, min(this.length, other.length));
    return order !== 0 ? order : this.length - other.length;
  }

  is(ascii: string): bool {
    return this.length === ascii.length && this.startsWith(ascii);
  }

  startsWith(ascii: string): bool {
    const length = ascii.length;
    if (length > this.length) return false;
    for (let i = 0; i < length; i++) {
      if (this.at(i) !== <u32>load<u16>(changetype<usize>(ascii) + (i << 1))) return false;
    }
    return true;
  }

  /** The index of the first `byte` at or after `from`, or -1. */
  indexOf(byte: u32, from: i32 = 0): i32 {
    const wanted = i8x16.splat(<i8>byte);
    for (let i = from; i < this.length; i += 16) {
      const hits = i8x16.bitmask(i8x16.eq(v128.load(this.start + i), wanted));
      if (hits !== 0) return i + ctz(hits) < this.length ? i + ctz(hits) : -1;
    }
    return -1;
  }
}

export function sameBytes(left: usize, right: usize, length: i32): bool {
  for (let i = 0; i < length; i += 16) {
    const differences = i8x16.bitmask(i8x16.ne(v128.load(left + i), v128.load(right + i)));
    if (differences !== 0) return i + ctz(differences) >= length;
  }
  return true;
}

@final
export class Writer {
  start: usize;
  length: i32 = 0;

  constructor(private capacity: i32 = 256) {
    this.start = heap.alloc(capacity + SLACK);
  }

  /** Makes room for `count` more bytes and gives their address. The caller then adds to `length`. */
  reserve(count: i32): usize {
    if (this.length + count > this.capacity) this.grow(count);
    return this.start + this.length;
  }

  private grow(count: i32): void {
    this.capacity = max(this.capacity << 1, this.length + count);
    const moved = heap.alloc(this.capacity + SLACK);
    memory.copy(moved, this.start, this.length);
    this.start = moved;
  }

  byte(value: u32): Writer {
    store<u8>(this.reserve(1), value);
    this.length += 1;
    return this;
  }

  copy(source: usize, count: i32): Writer {
    const target = this.reserve(count);
    // memory.copy leaves WebAssembly for a call that costs more than a short copy does.
    if (count > 256) memory.copy(target, source, count);
    else for (let i = 0; i < count; i += 16) v128.store(target + i, v128.load(source + i));
    this.length += count;
    return this;
  }

  bytes(source: Span): Writer {
    return this.copy(source.start, source.length);
  }

  ascii(text: string): Writer {
    const count = text.length;
    const target = this.reserve(count);
    for (let i = 0; i < count; i += 16) {
      const source = changetype<usize>(text) + (i << 1);
      v128.store(target + i, i8x16.narrow_i16x8_u(v128.load(source), v128.load(source, 16)));
    }
    this.length += count;
    return this;
  }

  decimal(value: u64): Writer {
    let digits = 1;
    for (let rest = value; rest >= 10; rest /= 10) digits++;
    const target = this.reserve(digits);
    for (let i = digits - 1, rest = value; i >= 0; i--, rest /= 10) store<u8>(target + i, 0x30 + <u32>(rest % 10));
    this.length += digits;
    return this;
  }

  /** Lower-case hexadecimal. */
  hex(source: usize, count: i32): Writer {
    const target = this.reserve(count << 1);
    const digits = i8x16(48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 97, 98, 99, 100, 101, 102);
    for (let i = 0; i < count; i += 8) {
      const wide = v128.load8x8_u(source + i);
      const nibbles = v128.or(i16x8.shr_u(wide, 4), i16x8.shl(v128.and(wide, i16x8.splat(15)), 8));
      v128.store(target + (i << 1), i8x16.swizzle(digits, nibbles));
    }
    this.length += count << 1;
    return this;
  }

  /** What was written from `from` on. Later writes leave it as it is. */
  span(from: i32 = 0): Span {
    return new Span(this.start + from, this.length - from);
  }
}

/** Whether the text is exactly `byteCount` bytes in lower-case hexadecimal. */
export function isHex(text: Span, byteCount: i32): bool {
  if (text.length !== byteCount << 1) return false;
  for (let i = 0; i < text.length; i += 16) {
    const chunk = v128.load(text.start + i);
    const digit = i8x16.lt_u(i8x16.sub(chunk, i8x16.splat(0x30)), i8x16.splat(10));
    const letter = i8x16.lt_u(i8x16.sub(chunk, i8x16.splat(0x61)), i8x16.splat(6));
    const others = ~i8x16.bitmask(v128.or(digit, letter)) & 0xffff;
    if (others !== 0) return i + ctz(others) >= text.length;
  }
  return true;
}

/** The bytes of text that passed `isHex`. */
export function fromHex(text: Span): Span {
  const bytes = Span.allocate(text.length >> 1);
  for (let i = 0; i < bytes.length; i++) {
    store<u8>(bytes.start + i, (nibble(text.at(i << 1)) << 4) | nibble(text.at((i << 1) + 1)));
  }
  return bytes;
}

function nibble(digit: u32): u32 {
  return (digit & 15) + (digit >> 6) * 9;
}

export function toHex(bytes: Span): Span {
  return new Writer(bytes.length << 1).hex(bytes.start, bytes.length).span();
}
