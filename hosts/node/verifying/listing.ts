// The rows of `forewrit log`: which are wanted, and how they are printed.

import { once } from 'node:events';
import { Event } from '../../../core/codes.js';
import { counted } from '../../portable/counted.js';
import { ForewritError } from '../../portable/errors.js';
import type { Outcome } from '../../portable/formats.js';
import { visible } from '../cli/visible.js';
import { parseDuration } from '../duration.js';
import { DATE_FORMS, parseDate } from '../policy/dates.js';
import type { ListedReceipt } from './receipts.js';

/** An allow has the outcome that a later receipt gives it. */
export type Row = Omit<ListedReceipt, 'outcome'> & { outcome?: Outcome | 'unknown' };

export interface Filter {
  event?: string[];
  verdict?: string[];
  operation?: string[];
  agent?: string[];
  since?: string;
  until?: string;
  unresolved?: boolean;
}

const EVENTS: string[] = Object.values(Event).filter((event) => event !== Event.LIMIT);
const VERDICTS = ['allow', 'ask', 'deny', 'quarantine'];

export function matcher({ event = [], verdict = [], operation, agent, since, until, unresolved }: Filter) {
  requireAmong('event', event, EVENTS);
  requireAmong('verdict', verdict, VERDICTS);
  const events = [...event, ...verdict.map((name) => (name === 'ask' ? Event.WAITING : name))];
  const from = since === undefined ? 0 : instant('since', since, 'first');
  const to = until === undefined ? Number.POSITIVE_INFINITY : instant('until', until, 'last');
  return (row: Row): boolean =>
    (events.length > 0 ? events.includes(row.event) : row.event !== Event.OUTCOME) &&
    (!operation || operation.includes(row.operation as string)) &&
    (!agent || agent.includes(row.agent as string)) &&
    row.time >= from &&
    row.time <= to &&
    (!unresolved || row.outcome === 'unknown');
}

function requireAmong(option: string, given: string[], choices: string[]): void {
  const unknown = given.find((name) => !choices.includes(name));
  if (unknown !== undefined)
    throw new ForewritError('USAGE', `--${option} takes one of ${choices.join(', ')}; not ${JSON.stringify(unknown)}`);
}

function instant(option: string, text: string, edge: 'first' | 'last'): number {
  const ago = parseDuration(text);
  const time = ago === undefined ? parseDate(text, edge) : Date.now() - ago;
  if (time === undefined) throw new ForewritError('USAGE', `--${option} takes a duration such as 2h, ${DATE_FORMS}`);
  return time;
}

/** Keeps the newest rows by time, of however many logs. */
export class Newest {
  #rows: Row[] = [];

  constructor(private readonly count: number) {}

  add(rows: Row[]): void {
    this.#rows = this.#rows.concat(rows);
    if (this.#rows.length > 2 * this.count) this.#rows = this.rows();
  }

  rows(): Row[] {
    return this.#rows.sort((left, right) => left.time - right.time).slice(-this.count);
  }
}

/** Prints rows as they come, as one JSON list or as a table, and waits for a slow reader. */
export class RowPrinter {
  #count = 0;
  #store: string | undefined;

  constructor(private readonly json: boolean) {}

  async print(rows: Row[]): Promise<void> {
    const text = rows.map((row) => (this.json ? this.#item(row) : this.#line(row))).join('');
    if (!process.stdout.write(text)) await once(process.stdout, 'drain');
  }

  end(): void {
    if (this.json) process.stdout.write(this.#count === 0 ? '[]\n' : '\n]\n');
    else if (this.#count === 0) process.stdout.write('No receipt matches.\n');
  }

  #item(row: Row): string {
    const text = JSON.stringify(row);
    // Only these two hold anything but names and numbers.
    return `${this.#count++ === 0 ? '[' : ','}\n  ${row.detail || row.artifact ? visible(text) : text}`;
  }

  #line(row: Row): string {
    const title = this.#count++ === 0 ? cells('TIME', 'SEQ', 'EVENT', 'AGENT', 'OPERATION', 'RESULT') : '';
    const isUsual = this.#store === undefined ? row.store.endsWith('/primary') : row.store === this.#store;
    this.#store = row.store;
    const time = new Date(row.time).toJSON() ?? String(row.time);
    const line = cells(time, String(row.seq), row.event, row.agent ?? '-', row.operation ?? '-', resultOf(row));
    return `${title}${isUsual ? '' : `-- ${row.store}\n`}${line}`;
  }
}

function cells(time: string, seq: string, event: string, agent: string, operation: string, result: string): string {
  const line = `${time.padEnd(24)} ${seq.padStart(7)}  ${event.padEnd(15)} ${agent.padEnd(16)} ${operation.padEnd(22)} ${result}`;
  return `${line.trimEnd()}\n`;
}

function resultOf({
  event,
  outcome,
  reason,
  approver,
  request,
  count,
  allowSeq,
  lease,
  detail,
  artifact,
}: Row): string {
  const by = approver === undefined ? '' : ` by ${approver}`;
  if (event === Event.ALLOW) return `${outcome === 'unknown' ? 'outcome unknown' : outcome}${by && `, approved${by}`}`;
  if (event === Event.OUTCOME) return `${allowSeq} ${outcome}`;
  if (outcome !== undefined) return reason === undefined ? outcome : `${outcome}: ${reason}`;
  if (event === Event.REFUSED) return `${counted(count as number, 'call')}: ${reason}`;
  if (request !== undefined) return `request ${request}${by}`;
  if (reason !== undefined) return reason;
  if (artifact?.body.kind === 'recovery') return visible(`after ${artifact.body.payload.cause}`);
  const generation = (detail?.floors as { policy?: { generation: number } } | undefined)?.policy?.generation;
  return visible(generation ? `policy generation ${generation}` : JSON.stringify({ lease, ...detail }));
}
