// A set of taints is a bit mask over the built-in names, then those that the manifest declares.
import { Span } from '../bytes';
import { namesOf, textsOf } from '../fields';
import { Json } from '../json/value';
import { Items } from '../members';
import { Names } from '../names';
import { reject } from '../problem';

export const MAX_TAINTS: i32 = 32;

const BUILT_IN: StaticArray<string> = [
  'untrusted',
  'executable',
  'malformed',
  'critical',
  'authority-injection',
  'uninspectable',
  'sensitive',
  'secret',
  'private-network',
];

export const UNTRUSTED: u32 = 1 << 0;
export const EXECUTABLE: u32 = 1 << 1;
export const MALFORMED: u32 = 1 << 2;
export const CRITICAL: u32 = MALFORMED | (1 << 3) | (1 << 4) | (1 << 5);

@final
export class Taints {
  private readonly byBit: Span[];
  private readonly names: Names;

  constructor(manifest: Json) {
    const all: Span[] = [];
    for (let i = 0; i < BUILT_IN.length; i++) all.push(Span.of(BUILT_IN[i]));
    const declared = namesOf(manifest, 'taints', MAX_TAINTS - BUILT_IN.length).sorted;
    for (let i = 0; i < declared.length; i++) all.push(declared[i]);
    this.byBit = all.slice();
    this.names = new Names(all);
  }

  /** Zero for a name that is not declared. */
  bitOf(name: Span): u32 {
    for (let i = 0; i < this.byBit.length; i++) if (this.byBit[i].equals(name)) return 1 << i;
    return 0;
  }

  maskOf(parent: Json, field: string): u32 {
    const names = textsOf(parent, field);
    let mask: u32 = 0;
    for (let i = 0; i < names.length; i++) {
      const bit = this.bitOf(names[i]);
      if (bit === 0) reject('the taint', names[i], 'is not declared');
      mask |= bit;
    }
    return mask;
  }

  /** The sorted JSON list. */
  write(mask: u32): Span {
    const items = new Items();
    const sorted = this.names.sorted;
    for (let i = 0; i < sorted.length; i++) {
      if ((mask & this.bitOf(sorted[i])) !== 0) items.next().byte(0x22).bytes(sorted[i]).byte(0x22);
    }
    return items.end();
  }
}
