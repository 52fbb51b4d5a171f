// Reads documents that may have any shape. What is absent or of another type reads as empty, and equals nothing real.
import { DIGEST_BYTES, isHex, Span, Writer } from '../bytes';
import { Json, Kind } from '../json/value';
import { Items } from '../members';
import { Names } from '../names';
import { digestHex } from '../sha256';

export const ABSENT = changetype<Json>(memory.data(20));

const MAX_TOKEN_BYTES: i32 = 256;
/** As seconds it is longer than the calendar, and as microseconds it still fits. */
const MAX_WHOLE: f64 = 1e12;

export function at(object: Json, name: string): Json {
  const value = object.get(name);
  return value === null ? ABSENT : value;
}

export function textAt(object: Json, name: string): Span {
  return at(object, name).text;
}

/** The member of `object[table]` that `key` names. */
export function lookUp(object: Json, table: string, key: Json): Json {
  const value = at(object, table).find(key.text);
  return value === null || key.kind !== Kind.String ? ABSENT : value;
}

export function says(object: Json, name: string, constant: string): bool {
  return spells(textAt(object, name), constant);
}

/** `Span.is`, in a form that the optimizer does not copy into every caller. */
export function spells(text: Span, constant: string): bool {
  return text.equals(Span.of(constant));
}

/** Whether the member is this text; or is null, if there is no text. */
export function holds(object: Json, name: string, text: Span | null): bool {
  return text === null ? at(object, name).kind === Kind.Null : textAt(object, name).equals(text);
}

/** Documents are canonical, so equal values have equal bytes. */
export function same(left: Json, leftName: string, right: Json, rightName: string): bool {
  return at(left, leftName).raw.equals(at(right, rightName).raw);
}

export function agree(left: Json, right: Json, name: string): bool {
  return same(left, name, right, name);
}

/** Negative unless the value is an integer from 0 up. */
export function whole(value: Json): i64 {
  return value.isPlainInteger ? <i64>max(min(value.number, MAX_WHOLE), -1) : -1;
}

export function wholeAt(object: Json, name: string): i64 {
  return whole(at(object, name));
}

export function isDigest(text: Span): bool {
  return isHex(text, DIGEST_BYTES);
}

export function isToken(text: Span): bool {
  for (let i = 0; i < text.length; i++) {
    const byte = text.at(i);
    // 0x30 to 0x3a are the digits and ":".
    if ((byte | 0x20) - 0x61 >= 26 && byte - 0x30 > 10 && byte - 0x2d > 1 && byte !== 0x5f) return false;
  }
  return <u32>(text.length - 1) < <u32>MAX_TOKEN_BYTES;
}

export function lists(list: Json, text: Span): bool {
  for (let item = list.first; item !== null; item = item!.next) {
    if (item.kind === Kind.String && item.text.equals(text)) return list.kind === Kind.Array;
  }
  return false;
}

export function isDistinctList(list: Json): bool {
  const items: Span[] = [];
  for (let item = list.first; item !== null; item = item!.next) items.push(item.raw);
  return list.kind === Kind.Array && isDistinct(items);
}

/** Sorts `texts`. */
export function isDistinct(texts: Span[]): bool {
  return new Names(texts).count === texts.length;
}

export function everyText(list: Json, test: (text: Span) => bool): bool {
  for (let item = list.first; item !== null; item = item!.next) {
    if (item.kind !== Kind.String || !test(item.text)) return false;
  }
  return list.kind === Kind.Array;
}

export function isFilled(text: Span): bool {
  return text.length > 0;
}

export function digestList(digests: Span[]): Span {
  const list = new Items();
  for (let i = 0; i < digests.length; i++) list.next().byte(0x22).bytes(unchecked(digests[i])).byte(0x22);
  return list.end();
}

/** The digest that a value has as a document of its own, with the final newline. */
export function digestOfValue(json: Span): Span {
  return digestHex(join(json, '\n'));
}

export function join(start: Span, ending: string): Span {
  return new Writer().bytes(start).ascii(ending).span();
}
