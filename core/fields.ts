// Typed access to parsed JSON. A member that is missing or of another type is noted in problem.ts and read as empty.
import { DIGEST_BYTES, isHex, Span, Writer } from './bytes';
import { parse } from './json/parse';
import { Json, Kind } from './json/value';
import { isName, Names } from './names';
import { reject } from './problem';

export const MAX_COUNT: i64 = 9007199254740991;

export function parseObject(text: Span, maxDepth: i32 = 128): Json {
  const value = parse(text, maxDepth);
  if (value !== null && value.kind === Kind.Object) return value;
  reject('it is not a JSON object');
  return emptyOf(Kind.Object);
}

function emptyOf(kind: Kind): Json {
  return parse(Span.of(kind === Kind.Object ? '{}' : kind === Kind.Array ? '[]' : kind === Kind.String ? '""' : '0'))!;
}

function member(parent: Json, name: string, kind: Kind): Json {
  const value = parent.get(name);
  if (value !== null && value.kind === kind) return value;
  rejectMember(name);
  return emptyOf(kind);
}

function rejectMember(name: string): void {
  reject('the field', Span.of(name), 'is missing or not valid');
}

/** Whether the member is there and not null. */
export function has(parent: Json, name: string): bool {
  const value = parent.get(name);
  return value !== null && value.kind !== Kind.Null;
}

export function flagOf(parent: Json, name: string): bool {
  const value = parent.get(name);
  return value !== null && value.kind === Kind.True;
}

export function objectOf(parent: Json, name: string): Json {
  return member(parent, name, Kind.Object);
}

export function listOf(parent: Json, name: string, limit: i32 = i32.MAX_VALUE): Json {
  const list = member(parent, name, Kind.Array);
  if (list.size <= limit) return list;
  reject('the list', Span.of(name), 'is over its limit');
  return emptyOf(Kind.Array);
}

export function textOf(parent: Json, name: string): Span {
  return member(parent, name, Kind.String).text;
}

export function nameOf(parent: Json, name: string): Span {
  const text = textOf(parent, name);
  if (!isName(text)) rejectMember(name);
  return text;
}

/** The hexadecimal text of `byteCount` bytes. */
export function hexOf(parent: Json, name: string, byteCount: i32 = DIGEST_BYTES): Span {
  const text = textOf(parent, name);
  if (isHex(text, byteCount)) return text;
  rejectMember(name);
  return zeros(byteCount);
}

/** The digest that stands where there is no predecessor. */
export function zeros(byteCount: i32 = DIGEST_BYTES): Span {
  const text = Span.allocate(byteCount << 1);
  memory.fill(text.start, 0x30, text.length);
  return text;
}

/** A whole number from 0 to 2^53 - 1. */
export function countOf(parent: Json, name: string): i64 {
  const value = member(parent, name, Kind.Number).number;
  if (value >= 0 && value <= <f64>MAX_COUNT && floor(value) === value) return <i64>value;
  rejectMember(name);
  return 0;
}

export function textsOf(parent: Json, name: string, limit: i32 = i32.MAX_VALUE): Span[] {
  const texts: Span[] = [];
  for (let item = listOf(parent, name, limit).first; item !== null; item = item!.next) {
    if (item.kind === Kind.String) texts.push(item.text);
    else rejectMember(name);
  }
  return texts;
}

/** A list of names, each of which may be written into a receipt as it is. */
export function namesOf(parent: Json, name: string, limit: i32 = i32.MAX_VALUE): Names {
  const texts = textsOf(parent, name, limit);
  for (let i = 0; i < texts.length; i++) if (!isName(texts[i])) rejectMember(name);
  return new Names(texts);
}

export function keysOf(object: Json): Names {
  const keys: Span[] = [];
  for (let item = object.first; item !== null; item = item!.next) keys.push(item.key);
  return new Names(keys);
}

/** Refuses members besides the space-separated `known`. What a newer version added must not be skipped in silence. */
export function closed(object: Json, known: string): void {
  const words = new Writer().ascii(known).byte(0x20).span();
  for (let item = object.first; item !== null; item = item!.next) {
    if (wordIndex(words, item.key) < 0) reject('the field', item.key, 'is unknown to this version');
  }
}

/** The position of `text` among the space-separated `choices`. */
export function choiceOf(text: Span, choices: string): i32 {
  const index = wordIndex(new Writer().ascii(choices).byte(0x20).span(), text);
  if (index < 0) reject('the value', text, 'is unknown to this version');
  return max(index, 0);
}

function wordIndex(words: Span, word: Span): i32 {
  for (let index = 0, from = 0; from < words.length; index++) {
    const space = words.indexOf(0x20, from);
    if (space - from === word.length && words.slice(from, space).equals(word)) return index;
    from = space + 1;
  }
  return -1;
}
