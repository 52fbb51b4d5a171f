import { fromUtf8 } from '../../portable/bytes.js';

interface Entry {
  name: string;
  id: number;
  next: Entry | undefined;
}

const QUOTE = 0x22;

/** Numbers the names in a file without making a string for each occurrence. Names are ASCII and need no escapes. */
export class NameTable {
  readonly names: string[] = [''];
  /** Where the closing quote of the last name was. */
  end = 0;
  readonly #byHash = new Map<number, Entry>();
  /** Random, so that no file can be made whose names collide. */
  readonly #seed = (Math.random() * 2 ** 32) | 0;

  idAt(bytes: Uint8Array, start: number): number {
    let hash = this.#seed;
    let end = start;
    for (let byte = bytes[end] as number; byte !== QUOTE; byte = bytes[++end] as number) {
      hash = Math.imul(hash ^ byte, 0x01000193);
    }
    this.end = end;
    const key = hash >> 2;
    const first = this.#byHash.get(key);
    for (let entry = first; entry; entry = entry.next) if (spells(entry.name, bytes, start, end)) return entry.id;
    const name = fromUtf8(bytes.subarray(start, end));
    const id = this.names.push(name) - 1;
    this.#byHash.set(key, { name, id, next: first });
    return id;
  }
}

function spells(name: string, bytes: Uint8Array, start: number, end: number): boolean {
  if (name.length !== end - start) return false;
  for (let i = 0; i < name.length; i++) if (name.charCodeAt(i) !== bytes[start + i]) return false;
  return true;
}
