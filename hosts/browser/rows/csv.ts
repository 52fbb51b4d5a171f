import type { Ledger } from './ledger.js';
import { isoTime } from './time.js';

const HEADINGS = 'time,store,seq,event,operation,agent,reason,outcome,lease,approver,request,receipt';
const ROWS_IN_A_PIECE = 5000;

/** What a spreadsheet would run as a formula, or turn into a number, date or truth value and so change. */
const REINTERPRETED = /^(\s|[=+\-@]|(true|false)$|[\d.][\d.:/+\-e]*$)/i;

export function csvCell(text: string): string {
  const inert = REINTERPRETED.test(text) ? `'${text}` : text;
  return /[",;\r\n\t]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** RFC 4180, oldest first, in pieces. `rows` are newest first. */
export function* csvPieces(ledger: Ledger, rows: Uint32Array): Generator<string> {
  yield `${HEADINGS}\r\n`;
  for (let end = rows.length; end > 0; end -= ROWS_IN_A_PIECE) {
    const piece = rows.subarray(Math.max(0, end - ROWS_IN_A_PIECE), end);
    yield Array.from(piece, (row) => csvLine(ledger, row))
      .reverse()
      .join('');
  }
}

function csvLine(ledger: Ledger, row: number): string {
  const { store, seq, digest } = ledger.place(row);
  const call = ledger.call(row);
  const texts = [
    ledger.name('event', row),
    ledger.name('operation', call),
    ledger.name('agent', call),
    ledger.name('reason', row),
    ledger.outcome(row),
    ledger.name('lease', row),
    ledger.name('approver', row),
    ledger.name('request', row),
    digest,
  ];
  return `${isoTime(ledger.time(row))},${csvCell(store)},${seq},${texts.map(csvCell).join(',')}\r\n`;
}
