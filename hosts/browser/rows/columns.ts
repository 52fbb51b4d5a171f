// Verified receipts as one typed array for each field, so that a million of them are a few allocations.
import type { Receipt } from '../../portable/formats.js';

/**
 * Each holds an index into a list of names, where 0 is the empty name of a field that is absent.
 * `attempt` is from the detail of a dispatch's receipts.
 */
export const NAME_FIELDS = [
  'agent',
  'approver',
  'attempt',
  'event',
  'lease',
  'operation',
  'outcome',
  'reason',
  'request',
] as const;

export type NameField = (typeof NAME_FIELDS)[number];

export const DIGEST_BYTES = 32;

export type Columns = Record<NameField, Uint32Array> & {
  time: Float64Array;
  /** Where the line is in its file, without its line end. */
  offset: Float64Array;
  length: Uint32Array;
  /** Of the allow that the receipt points at: its number plus one, or 0, and the first four bytes of its digest. */
  allowSeq: Float64Array;
  allowStart: Uint32Array;
};

/** One file's receipts, in the order of its lines. */
export interface FileRows {
  count: number;
  columns: Columns;
  names: string[];
  digests: Uint8Array;
  /** Where each segment header is in the file, by the row that follows it. */
  headers: Map<number, number>;
  /** The few receipts that concern the deployment and not a call, whole, by row. */
  milestones: Map<number, Receipt>;
}

export function emptyColumns(count: number): Columns {
  const names = Object.fromEntries(NAME_FIELDS.map((field) => [field, new Uint32Array(count)]));
  return {
    ...(names as Record<NameField, Uint32Array<ArrayBuffer>>),
    time: new Float64Array(count),
    offset: new Float64Array(count),
    length: new Uint32Array(count),
    allowSeq: new Float64Array(count),
    allowStart: new Uint32Array(count),
  };
}

export function copyColumns(from: Columns, count: number, to: Columns, at: number): void {
  for (const field of Object.keys(from) as (keyof Columns)[]) to[field].set(from[field].subarray(0, count), at);
}
