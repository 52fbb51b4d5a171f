// Reads verified lines into columns. The core has already found each line canonical, so this checks nothing.

import { Event } from '../../../core/codes.js';
import { concat, NEWLINE, parseUtf8, toUtf8 } from '../../portable/bytes.js';
import type { Receipt } from '../../portable/formats.js';
import { type Columns, copyColumns, DIGEST_BYTES, emptyColumns, type FileRows, NAME_FIELDS } from './columns.js';
import { NameTable } from './name-table.js';

const QUOTE = 0x22;
const AT_SIGN = 0x40;
const BACKSLASH = 0x5c;
const LETTER_F = 0x66;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const DIGEST_DIGITS = 64;
const MILESTONES: string[] = [Event.ACTIVATE, Event.REVOKE, Event.EXPIRY, Event.PRUNE, Event.RECOVERY_EXIT];
const DISPATCHES: string[] = [Event.DISPATCH_INTENT, Event.DISPATCH_RESULT, Event.DISPATCH_REVIEW];

/** A key's length and its first and third letters tell it from every other key of a receipt. */
const slotOf = (length: number, first: number, third: number): number =>
  ((length & 15) << 10) | ((first & 31) << 5) | (third & 31);

const ROLES = ['other', 'digest', 'allow', 'allowSeq', 'time', ...NAME_FIELDS];
const [DIGEST, ALLOW, ALLOW_SEQ, TIME, FIRST_NAME] = [1, 2, 3, 4, 5];
const ROLE_BY_SLOT = new Uint8Array(1 << 14);
for (const key of [...ROLES.slice(ALLOW), 'authority', 'case', 'prev']) {
  ROLE_BY_SLOT[slotOf(key.length, key.charCodeAt(0), key.charCodeAt(2))] = Math.max(ROLES.indexOf(key), DIGEST);
}

export class Indexer {
  readonly #names = new NameTable();
  readonly #parts: { columns: Columns; digests: Uint8Array }[] = [];
  readonly #milestones: FileRows['milestones'] = new Map();
  readonly #headers: FileRows['headers'] = new Map();
  #count = 0;
  #bytes = 0;

  /** Takes a file's commits in order, from its first byte. */
  add(lines: Uint8Array, digests: Uint8Array): void {
    const columns = emptyColumns(digests.length / DIGEST_BYTES);
    const nameColumns = NAME_FIELDS.map((field) => columns[field]);
    let row = 0;
    for (let at = 0; at < lines.length;) {
      // A header starts with the key "@format", and a seal with "@seal".
      const isReceipt = lines[at + 2] !== AT_SIGN;
      if (!isReceipt && lines[at + 3] === LETTER_F) this.#headers.set(this.#count + row, this.#bytes + at);
      const end = isReceipt ? this.#read(lines, at, columns, nameColumns, row++) : lines.indexOf(NEWLINE, at);
      at = end + 1;
    }
    this.#parts.push({ columns, digests });
    this.#count += row;
    this.#bytes += lines.length;
  }

  finish(): FileRows {
    const all = emptyColumns(this.#count);
    let at = 0;
    for (const { columns } of this.#parts) {
      copyColumns(columns, columns.time.length, all, at);
      at += columns.time.length;
    }
    const digests = concat(this.#parts.map((part) => part.digests));
    return {
      count: this.#count,
      columns: all,
      names: this.#names.names,
      digests,
      headers: this.#headers,
      milestones: this.#milestones,
    };
  }

  /** Gives the position of the line's end. */
  #read(bytes: Uint8Array, start: number, columns: Columns, nameColumns: Uint32Array[], row: number): number {
    let hasObject = false;
    let at = start;
    // At the top of each turn, `at` is on the brace or comma before a key.
    while (bytes[at] !== CLOSE_BRACE) {
      const key = at + 2;
      const value = nextQuote(bytes, key) + 2;
      const role = ROLE_BY_SLOT[slotOf(value - 2 - key, bytes[key] as number, bytes[key + 2] as number)] as number;
      if (role >= FIRST_NAME) {
        (nameColumns[role - FIRST_NAME] as Uint32Array)[row] = this.#names.idAt(bytes, value + 1);
        at = this.#names.end + 1;
      } else if (role === DIGEST || role === ALLOW) {
        if (role === ALLOW) columns.allowStart[row] = firstWord(bytes, value + 1);
        at = value + DIGEST_DIGITS + 2;
      } else if (bytes[value] === QUOTE) {
        at = nextQuote(bytes, value + 1) + 1;
      } else if (bytes[value] === OPEN_BRACE) {
        hasObject = true;
        at = endOfObject(bytes, value);
      } else {
        let number = 0;
        for (at = value; isDigit(bytes[at] as number); at++) number = number * 10 + ((bytes[at] as number) - 0x30);
        if (role === TIME) columns.time[row] = number;
        else if (role === ALLOW_SEQ) columns.allowSeq[row] = number + 1;
      }
    }
    const end = at + 1;
    columns.offset[row] = this.#bytes + start;
    columns.length[row] = end - start;
    if (hasObject) this.#readDetail(bytes.subarray(start, end), columns, row);
    return end;
  }

  #readDetail(line: Uint8Array, columns: Columns, row: number): void {
    const event = this.#names.names[columns.event[row] as number] as string;
    if (MILESTONES.includes(event)) this.#milestones.set(this.#count + row, parseUtf8(line));
    const attempt = DISPATCHES.includes(event) && parseUtf8<Receipt>(line).detail?.attempt;
    if (typeof attempt === 'string') columns.attempt[row] = this.#names.idAt(toUtf8(JSON.stringify(attempt)), 1);
  }
}

const isDigit = (byte: number): boolean => byte >= 0x30 && byte <= 0x39;

function nextQuote(bytes: Uint8Array, from: number): number {
  let at = from;
  while (bytes[at] !== QUOTE) at++;
  return at;
}

function firstWord(hex: Uint8Array, from: number): number {
  let word = 0;
  for (let at = from; at < from + 8; at++) {
    const digit = hex[at] as number;
    word = (word << 4) | (isDigit(digit) ? digit - 0x30 : digit - 0x57);
  }
  return word;
}

function endOfObject(bytes: Uint8Array, from: number): number {
  let quoted = false;
  for (let at = from, depth = 0; ; at++) {
    const byte = bytes[at];
    if (quoted && byte === BACKSLASH) at++;
    else if (byte === QUOTE) quoted = !quoted;
    else if (!quoted && byte === OPEN_BRACE) depth++;
    else if (!quoted && byte === CLOSE_BRACE && --depth === 0) return at + 1;
  }
}
