// The canonical form of a parsed tree. Whatever was canonical in the source is copied whole.
import { Span, Writer } from '../bytes';
import { BACKSLASH, hexOfControl, LETTER_U, letterOfByte, QUOTE, specialLanes } from './escapes';
import { MAX_NUMBER_BYTES, printNumber } from './number';
import { Profile } from './profile';
import { Json, Kind } from './value';

/** The source text itself if that is known to be canonical. `profile` must be the one that `value` was parsed with. */
export function canonical(value: Json, profile: Profile = Profile.Jcs): Span {
  assert(value.profile === profile);
  if (value.isKnownCanonical) return value.raw;
  const out = new Writer(value.rawLength + MAX_NUMBER_BYTES);
  writeValue(out, value);
  return out.span();
}

/** `profile` must be the one that `value` was parsed with, which fixed the order of its members. */
export function writeCanonical(out: Writer, value: Json, profile: Profile = Profile.Jcs): void {
  assert(value.profile === profile);
  writeValue(out, value);
}

/** Quotes and escapes valid UTF-8. */
export function writeString(out: Writer, text: Span): void {
  writeQuoted(out, text.start, text.end);
}

function writeValue(out: Writer, value: Json): void {
  if (value.isKnownCanonical) out.copy(value.rawStart, value.rawLength);
  else if (value.kind === Kind.Number) writeNumber(out, value);
  else if (value.kind === Kind.String) writeQuoted(out, value.textStart, value.textEnd);
  else writeContainer(out, value);
}

function writeContainer(out: Writer, container: Json): void {
  const isObject = container.kind === Kind.Object;
  writeByte(out, isObject ? 0x7b : 0x5b);
  let child = container.first;
  while (child !== null) {
    if (isObject) {
      writeQuoted(out, child.keyStart, child.keyStart + child.keyLength);
      inline.always(writeByte(out, 0x3a));
    }
    inline.always(writeValue(out, child));
    child = child.next;
    if (child !== null) inline.always(writeByte(out, 0x2c));
  }
  writeByte(out, isObject ? 0x7d : 0x5d);
}

function writeByte(out: Writer, byte: u32): void {
  store<u8>(inline.always(out.reserve(1)), byte);
  out.length++;
}

function writeNumber(out: Writer, value: Json): void {
  // The one integer that gets here in the dispatch profile is -0. Its floats have no canonical form, and stay as written.
  if (value.profile === Profile.Dispatch && !value.isPlainInteger) {
    out.copy(value.rawStart, value.rawLength);
    return;
  }
  const target = out.reserve(MAX_NUMBER_BYTES);
  out.length += <i32>(printNumber(value.rawStart, value.rawEnd, target) - target);
}

function writeQuoted(out: Writer, at: usize, end: usize): void {
  // There is always room for the rest as it is, and the closing quote.
  let target = inline.always(out.reserve(<i32>(end - at) + 2));
  store<u8>(target++, QUOTE);
  while (true) {
    const chunk = v128.load(at);
    v128.store(target, chunk);
    const plain = <usize>ctz(inline.always(specialLanes(chunk)) | 0x10000);
    if (at + plain >= end) break;
    at += plain;
    target += plain;
    if (plain === 16) continue;
    const byte = <u32>load<u8>(at++);
    const letter = letterOfByte(byte);
    const size = letter === LETTER_U ? 6 : 2;
    out.length = <i32>(target - out.start);
    target = out.reserve(size + <i32>(end - at) + 1);
    store<u16>(target, BACKSLASH | (letter << 8));
    store<u32>(target, hexOfControl(byte), 2);
    target += size;
  }
  target += end - at;
  store<u8>(target, QUOTE);
  out.length = <i32>(target + 1 - out.start);
}
