import { Span } from './bytes';
import { Json } from './json/value';

const MAX_NAME_BYTES: i32 = 128;

/** A name never needs escaping in JSON, a terminal or a file of comma-separated values. */
export function isName(text: Span): bool {
  if (text.length === 0 || text.length > MAX_NAME_BYTES || !isWordByte(text.at(0))) return false;
  for (let i = 1; i < text.length; i++) {
    const byte = text.at(i);
    // 0x2d to 0x3a are "-./", the digits and ":".
    if (!isWordByte(byte) && byte - 0x2d > 0x0d && byte !== 0x40 && byte !== 0x2b) return false;
  }
  return true;
}

function isWordByte(byte: u32): bool {
  return (byte | 0x20) - 0x61 < 26 || byte - 0x30 < 10 || byte === 0x5f;
}

/** A set of texts, numbered in byte order. It is searched by halves, so no choice of texts makes it slow. */
@final
export class Names {
  readonly sorted: Span[] = [];

  constructor(texts: Span[]) {
    texts.sort((left: Span, right: Span): i32 => left.compare(right));
    for (let i = 0; i < texts.length; i++) {
      if (i === 0 || !texts[i].equals(texts[i - 1])) this.sorted.push(texts[i]);
    }
  }

  get count(): i32 {
    return this.sorted.length;
  }

  indexOf(text: Span): i32 {
    let low = 0;
    let high = this.sorted.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      const order = unchecked(this.sorted[middle]).compare(text);
      if (order === 0) return middle;
      if (order < 0) low = middle + 1;
      else high = middle;
    }
    return -1;
  }

  /** The members of the object whose keys these are, by their numbers. */
  arrange(object: Json): StaticArray<Json> {
    const members = new StaticArray<Json>(this.count);
    for (let item = object.first; item !== null; item = item!.next) members[this.indexOf(item.key)] = item;
    return members;
  }

  has(text: Span): bool {
    return this.indexOf(text) >= 0;
  }
}
