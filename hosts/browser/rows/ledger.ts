// Every verified receipt of a set of files, in one order, with each allow joined to what became of it.
import { Event } from '../../../core/codes.js';
import { toHex } from '../../portable/bytes.js';
import type { Receipt } from '../../portable/formats.js';
import type { Run } from '../../portable/scan.js';
import type { Source } from '../files/source.js';
import {
  type Columns,
  copyColumns,
  DIGEST_BYTES,
  emptyColumns,
  type FileRows,
  NAME_FIELDS,
  type NameField,
} from './columns.js';

export interface IndexedFile {
  source: Source;
  runs: Run[];
  rows: FileRows;
}

/** Rows that follow one another in one file and one store. */
interface Span {
  source: Source;
  /** Where its header is in the file. */
  start: number;
  store: string;
  firstSeq: number;
  firstRow: number;
  count: number;
  digests: Uint8Array;
}

export const NO_ROW = -1;

export class Ledger {
  readonly columns: Columns;
  readonly names: string[] = [''];
  readonly milestones = new Map<number, Receipt>();
  /** The rows, oldest first. Each store keeps its own order, and stores are interleaved by time. */
  readonly order: Uint32Array;
  /** For an allow its outcome's row, and for a receipt that points at an allow that allow's row. */
  readonly partner: Int32Array;
  readonly #ids = new Map<string, number>([['', 0]]);
  /** The row of each dispatch's result, by its attempt. */
  readonly #results = new Map<number, number>();
  readonly #spans: Span[] = [];
  readonly #stores = new Map<string, Span[]>();

  private constructor(readonly count: number) {
    this.columns = emptyColumns(count);
    this.order = new Uint32Array(count);
    this.partner = new Int32Array(count).fill(NO_ROW);
  }

  /** `pause` is awaited between pieces of work, so that the page can draw. */
  static async build(files: IndexedFile[], pause: () => Promise<void>): Promise<Ledger> {
    const ledger = new Ledger(files.reduce((sum, { rows }) => sum + rows.count, 0));
    let firstRow = 0;
    for (const file of files) {
      ledger.#append(file, firstRow);
      firstRow += file.rows.count;
      await pause();
    }
    for (const spans of ledger.#stores.values()) spans.sort((left, right) => left.firstSeq - right.firstSeq);
    ledger.#interleave();
    for (const span of ledger.#spans) {
      ledger.#joinOutcomes(span);
      await pause();
    }
    return ledger;
  }

  /** -1, which no row has, for a name that is not in the log. */
  idOf(name: string): number {
    return this.#ids.get(name) ?? -1;
  }

  name(field: NameField, row: number): string {
    return this.names[this.columns[field][row] as number] as string;
  }

  time(row: number): number {
    return this.columns.time[row] as number;
  }

  place(row: number): { source: Source; store: string; seq: number; digest: string; runStart: number } {
    const span = lastAtMost(this.#spans, 'firstRow', row) as Span;
    const at = row - span.firstRow;
    const digest = toHex(span.digests.subarray(at * DIGEST_BYTES, (at + 1) * DIGEST_BYTES));
    return { source: span.source, store: span.store, seq: span.firstSeq + at, digest, runStart: span.start };
  }

  /** Empty unless the row is an allow, the intent to dispatch, or the record of how one of those ended. */
  outcome(row: number): string {
    const event = this.name('event', row);
    if (event !== Event.ALLOW && event !== Event.DISPATCH_INTENT) return this.name('outcome', row);
    const end = event === Event.ALLOW ? this.partner[row] : this.#results.get(this.columns.attempt[row] as number);
    return end === undefined || end === NO_ROW ? 'unknown' : this.name('outcome', end);
  }

  /** The row of the call that this row is about: an outcome names no agent or operation of its own. */
  call(row: number): number {
    const partner = this.partner[row] as number;
    return this.columns.allowSeq[row] !== 0 && partner !== NO_ROW ? partner : row;
  }

  /** All that is on record about the same call, oldest first: its wait, answer, decision and outcome. */
  story(row: number): number[] {
    const { order, partner } = this;
    const { request, allowSeq, attempt } = this.columns;
    const call = this.call(row);
    const id = request[call] || -1;
    const attemptId = attempt[row] || -1;
    const story: number[] = [];
    for (let at = 0; at < order.length; at++) {
      const other = order[at] as number;
      const about = allowSeq[other] === 0 ? NO_ROW : (partner[other] as number);
      const isOfCall = other === call || about === call || attempt[other] === attemptId;
      if (isOfCall || request[other] === id || (about !== NO_ROW && request[about] === id)) story.push(other);
    }
    return story;
  }

  #append({ source, runs, rows }: IndexedFile, firstRow: number): void {
    copyColumns(rows.columns, rows.count, this.columns, firstRow);
    const ids = Uint32Array.from(rows.names, (name) => this.#intern(name));
    for (const field of NAME_FIELDS) {
      const column = this.columns[field];
      for (let row = firstRow, end = firstRow + rows.count; row < end; row++) {
        column[row] = ids[column[row] as number] as number;
      }
    }
    for (const [row, receipt] of rows.milestones) this.milestones.set(firstRow + row, receipt);
    let at = 0;
    for (const { start, end } of runs) {
      const count = end.size - start.size;
      const digests = rows.digests.subarray(at * DIGEST_BYTES, (at + count) * DIGEST_BYTES);
      const place = { source, start: rows.headers.get(at) as number, store: start.store, firstSeq: start.size };
      const span = { ...place, firstRow: firstRow + at, count, digests };
      this.#spans.push(span);
      if (!this.#stores.has(span.store)) this.#stores.set(span.store, []);
      this.#stores.get(span.store)?.push(span);
      at += count;
    }
  }

  #intern(name: string): number {
    if (!this.#ids.has(name)) this.#ids.set(name, this.names.push(name) - 1);
    return this.#ids.get(name) as number;
  }

  #interleave(): void {
    const lists = [...this.#stores.values()].map(rowsOf);
    while (lists.length > 1) lists.push(mergeByTime(lists.splice(0, 2), this.columns.time));
    this.order.set(lists[0] ?? []);
  }

  #joinOutcomes({ store, firstRow, count }: Span): void {
    const { allowSeq, allowStart, event, attempt } = this.columns;
    const [outcome, result] = [this.idOf(Event.OUTCOME), this.idOf(Event.DISPATCH_RESULT)];
    // After a recovery that began a new stream, an outcome can point into another store.
    const stores = [this.#stores.get(store) as Span[], ...this.#stores.values()];
    for (let row = firstRow; row < firstRow + count; row++) {
      if (event[row] === result && attempt[row] !== 0) this.#results.set(attempt[row] as number, row);
      if (allowSeq[row] === 0) continue;
      let allow = NO_ROW;
      for (let i = 0; i < stores.length && allow === NO_ROW; i++) {
        allow = findRow(stores[i] as Span[], (allowSeq[row] as number) - 1, allowStart[row] as number);
      }
      this.partner[row] = allow;
      if (allow !== NO_ROW && event[row] === outcome) this.partner[allow] = row;
    }
  }
}

function lastAtMost(spans: Span[], key: 'firstRow' | 'firstSeq', value: number): Span | undefined {
  let low = 0;
  for (let high = spans.length; low < high;) {
    const middle = (low + high) >> 1;
    if ((spans[middle] as Span)[key] <= value) low = middle + 1;
    else high = middle;
  }
  return spans[low - 1];
}

function findRow(spans: Span[], seq: number, digestStart: number): number {
  const span = lastAtMost(spans, 'firstSeq', seq);
  if (!span || seq >= span.firstSeq + span.count) return NO_ROW;
  const at = seq - span.firstSeq;
  let word = 0;
  for (let i = 0; i < 4; i++) word = (word << 8) | (span.digests[at * DIGEST_BYTES + i] as number);
  return word >>> 0 === digestStart ? span.firstRow + at : NO_ROW;
}

function rowsOf(spans: Span[]): Uint32Array {
  const rows = new Uint32Array(spans.reduce((sum, { count }) => sum + count, 0));
  let at = 0;
  for (const { firstRow, count } of spans) for (let i = 0; i < count; i++) rows[at++] = firstRow + i;
  return rows;
}

function mergeByTime(pair: Uint32Array[], time: Float64Array): Uint32Array {
  const [left, right] = pair as [Uint32Array, Uint32Array];
  const merged = new Uint32Array(left.length + right.length);
  let [l, r] = [0, 0];
  while (l < left.length && r < right.length) {
    const [first, second] = [left[l] as number, right[r] as number];
    merged[l + r] = (time[first] as number) <= (time[second] as number) ? first : second;
    if (merged[l + r] === first) l++;
    else r++;
  }
  merged.set(l < left.length ? left.subarray(l) : right.subarray(r), l + r);
  return merged;
}
