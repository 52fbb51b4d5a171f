// Flat canonical JSON objects with a closed set of typed fields: receipts and seals. Reading one directly is several
// times faster than parsing it, and accepts only the one encoding that writing gives.
import { isHex, Span, sameBytes, Writer } from '../bytes';
import { MAX_COUNT } from '../fields';
import { parse } from '../json/parse';
import { Kind } from '../json/value';
import { canonical } from '../json/write';
import { isName } from '../names';
import { reject } from '../problem';

export const enum Holds {
  Count,
  Object,
  Name,
  Digest,
  Signature,
}

/** Field numbers follow the order of `add`, which must be key order. Build it at start-up, when memory is kept. */
@final
export class Layout {
  /** Each as `"key":`. */
  readonly keys: Span[] = [];
  readonly holds: Holds[] = [];

  add(name: string, holds: Holds): i32 {
    this.keys.push(new Writer(32).byte(0x22).ascii(name).ascii('":').span());
    return this.holds.push(holds) - 1;
  }
}

@final
export class Record {
  /** One bit for each field that is set. */
  present: u32 = 0;
  /** For each field a count, or the address and length of its text. */
  private readonly values: usize = heap.alloc(32 << 3);
  /** Reused, so that reading a line allocates nothing. */
  private readonly probe: Span = new Span(0, 0);

  constructor(private readonly layout: Layout) {}

  has(field: i32): bool {
    return (this.present & (1 << field)) !== 0;
  }

  count(field: i32): i64 {
    return load<i64>(this.values + (field << 3));
  }

  /** A string without its quotes, or the JSON of an object. */
  text(field: i32): Span {
    return new Span(load<u32>(this.values + (field << 3)), load<i32>(this.values + (field << 3), 4));
  }

  holds(field: i32, text: Span): bool {
    const value = this.values + (field << 3);
    return load<i32>(value, 4) === text.length && sameBytes(load<u32>(value), text.start, text.length);
  }

  setCount(field: i32, value: i64): Record {
    store<i64>(this.values + (field << 3), value);
    this.present |= 1 << field;
    return this;
  }

  setText(field: i32, text: Span | null): Record {
    return text === null ? this : this.setCount(field, ((<i64>text.length) << 32) | <i64>text.start);
  }

  /** Notes a problem at text that `read` would refuse. Nothing is escaped, and some of it comes from the host. */
  write(out: Writer): Span {
    const start = out.length;
    for (let rest = this.present; rest !== 0; rest &= rest - 1) {
      const field = <i32>ctz(rest);
      const value = this.values + (field << 3);
      const holds = unchecked(this.layout.holds[field]);
      out.byte(out.length === start ? 0x7b : 0x2c).bytes(unchecked(this.layout.keys[field]));
      if (holds === Holds.Count) out.decimal(load<i64>(value));
      else if (holds === Holds.Object) out.copy(load<u32>(value), load<i32>(value, 4));
      else if (this.fits(holds, load<u32>(value), load<i32>(value, 4))) out.byte(0x22).bytes(this.probe).byte(0x22);
      else reject('the value', this.probe, 'is missing or not valid');
    }
    return out.byte(0x7d).span(start);
  }

  read(line: Span): bool {
    const keys = this.layout.keys;
    let at = 0;
    this.present = 0;
    for (let field = 0; field < keys.length; field++) {
      const key = unchecked(keys[field]);
      if (at + 1 + key.length >= line.length || !sameBytes(line.start + at + 1, key.start, key.length)) continue;
      if (line.at(at) !== (at === 0 ? 0x7b : 0x2c)) return false;
      at = this.readValue(field, line, at + 1 + key.length);
      if (at < 0) return false;
    }
    return at > 0 && at === line.length - 1 && line.at(at) === 0x7d;
  }

  /** Gives the position after the value, or -1. */
  private readValue(field: i32, line: Span, from: i32): i32 {
    const holds = unchecked(this.layout.holds[field]);
    if (holds === Holds.Count) return this.readCount(field, line, from);
    if (holds === Holds.Object) return this.readObject(field, line, from);
    const close = line.at(from) === 0x22 ? line.indexOf(0x22, from + 1) : -1;
    if (close < 0 || !this.fits(holds, line.start + from + 1, close - from - 1)) return -1;
    this.setText(field, this.probe);
    return close + 1;
  }

  /** Leaves the text in `probe`. */
  private fits(holds: Holds, start: usize, length: i32): bool {
    const text = this.probe;
    text.start = start;
    text.length = length;
    return holds === Holds.Name ? isName(text) : isHex(text, holds === Holds.Digest ? 32 : 64);
  }

  private readCount(field: i32, line: Span, from: i32): i32 {
    let value: i64 = 0;
    let at = from;
    for (; at < line.length && at - from <= 16 && line.at(at) - 0x30 < 10; at++)
      value = value * 10 + (line.at(at) - 0x30);
    if (at === from || value > MAX_COUNT || (line.at(from) === 0x30 && at - from > 1)) return -1;
    this.setCount(field, value);
    return at;
  }

  private readObject(field: i32, line: Span, from: i32): i32 {
    const text = line.slice(from, endOfObject(line, from));
    const value = parse(text);
    if (value === null || value.kind !== Kind.Object || !canonical(value).equals(text)) return -1;
    this.setText(field, text);
    return from + text.length;
  }
}

function endOfObject(line: Span, from: i32): i32 {
  let depth = 0;
  let quoted = false;
  for (let at = from; at < line.length; at++) {
    const byte = line.at(at);
    if (quoted && byte === 0x5c) at++;
    else if (byte === 0x22) quoted = !quoted;
    else if (!quoted && byte === 0x7b) depth++;
    else if (!quoted && byte === 0x7d && --depth === 0) return at + 1;
  }
  return line.length;
}
