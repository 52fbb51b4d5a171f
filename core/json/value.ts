// The parsed tree. A node only takes the bytes that its kind needs, so a tree is at most ten times its text.
// Reading never changes a node, so a kept tree stays valid in later calls.
import { Span, sameBytes } from '../bytes';
import { readDecimal } from './decimal';
import { nearestDouble } from './nearest';
import { Profile } from './profile';

export const enum Kind {
  Null,
  False,
  True,
  Number,
  String,
  Array,
  Object,
}

/** A node without the two content fields, which only strings and containers have. */
export const SHORT_NODE_BYTES: usize = 12;
export const LONG_NODE_BYTES: usize = 20;
/** The address and length of a member's name lie just before its node. */
export const KEY_BYTES: usize = 8;

// A tag holds the kind, three flags, and the length of the source text less one.
const KIND_MASK: u32 = 7;
const CANONICAL: u32 = 8;
const MEMBER: u32 = 16;
const PROFILE_SHIFT: u32 = 5;
const LENGTH_SHIFT: u32 = 6;

/** The longest text whose length fits in a tag: 64 MiB. */
export const MAX_TEXT_BYTES: i32 = 1 << (32 - LENGTH_SHIFT);

@final
@unmanaged
export class Json {
  private tag: u32;
  rawStart: usize;
  /** The next element, or the next member in canonical order. */
  next: Json | null;
  private contentStart: usize;
  private contentSize: i32;

  @inline
  get kind(): Kind {
    return <Kind>(this.tag & KIND_MASK);
  }

  /** The number of elements or members; 0 for any other kind. */
  get size(): i32 {
    return this.kind >= Kind.Array ? this.contentSize : 0;
  }

  @inline
  get first(): Json | null {
    return this.kind >= Kind.Array ? changetype<Json | null>(this.contentStart) : null;
  }

  /** The decoded name of a member; empty for any other value. */
  get key(): Span {
    return (this.tag & MEMBER) !== 0 ? new Span(this.keyStart, this.keyLength) : new Span(this.rawStart, 0);
  }

  /** The decoded UTF-8 of a string; empty for any other kind. */
  get text(): Span {
    return this.kind === Kind.String ? new Span(this.contentStart, this.contentSize) : new Span(this.rawStart, 0);
  }

  /** The nearest double, worked out at each use; NaN for any other kind. */
  get number(): f64 {
    return this.kind === Kind.Number ? nearestDouble(readDecimal(this.rawStart, this.rawEnd)) : NaN;
  }

  /** The source text, without the white space around it. */
  get raw(): Span {
    return new Span(this.rawStart, this.rawLength);
  }

  /** Whether this is a number written with neither a fraction nor an exponent. */
  get isPlainInteger(): bool {
    if (this.kind !== Kind.Number) return false;
    for (let at = this.rawStart + 1, end = this.rawEnd; at < end; at++) {
      if (<u32>load<u8>(at) - 0x30 > 9) return false;
    }
    return true;
  }

  /** The member with this ASCII name. Like `find`, it takes time in proportion to the number of members. */
  get(name: string): Json | null {
    if (this.kind !== Kind.Object) return null;
    const length = name.length;
    for (let member = this.first; member !== null; member = member!.next) {
      if (member.keyLength !== length) continue;
      const key = member.keyStart;
      let same = 0;
      while (same < length && <u16>load<u8>(key + same) === load<u16>(changetype<usize>(name) + (same << 1))) same++;
      if (same === length) return member;
    }
    return null;
  }

  find(key: Span): Json | null {
    if (this.kind !== Kind.Object) return null;
    for (let member = this.first; member !== null; member = member!.next) {
      if (member.keyLength === key.length && sameBytes(member.keyStart, key.start, key.length)) return member;
    }
    return null;
  }

  // The rest is for the parser and the writer.

  /** True only if `raw` is canonical. False proves nothing: the parser does not settle every number. */
  @inline
  get isKnownCanonical(): bool {
    return (this.tag & CANONICAL) !== 0;
  }

  @inline
  get profile(): Profile {
    return <Profile>((this.tag >> PROFILE_SHIFT) & 1);
  }

  @inline
  get rawLength(): i32 {
    return <i32>(this.tag >> LENGTH_SHIFT) + 1;
  }

  @inline
  get rawEnd(): usize {
    return this.rawStart + this.rawLength;
  }

  @inline
  get textStart(): usize {
    return this.contentStart;
  }

  @inline
  get textEnd(): usize {
    return this.contentStart + this.contentSize;
  }

  @inline
  get keyStart(): usize {
    return load<usize>(changetype<usize>(this) - KEY_BYTES);
  }

  @inline
  get keyLength(): i32 {
    return load<i32>(changetype<usize>(this) - KEY_BYTES, 4);
  }

  @inline
  setSource(kind: Kind, start: usize, end: usize, canonical: bool, profile: Profile): void {
    const flags = (canonical ? CANONICAL : 0) | ((<u32>profile) << PROFILE_SHIFT);
    this.tag = ((<u32>(end - start - 1)) << LENGTH_SHIFT) | flags | <u32>kind;
    this.rawStart = start;
    this.next = null;
  }

  /** A string's decoded bytes, or a container's first child and count. */
  @inline
  setContent(start: usize, size: i32): void {
    this.contentStart = start;
    this.contentSize = size;
  }

  @inline
  setKey(start: usize, length: i32): void {
    this.tag |= MEMBER;
    store<usize>(changetype<usize>(this) - KEY_BYTES, start);
    store<i32>(changetype<usize>(this) - KEY_BYTES, length, 4);
  }
}
