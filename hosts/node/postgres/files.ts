// Logs and cases as rows, for hosts with no disk of their own.

import { ForewritError } from '../../portable/errors.js';
import type { CaseFile, Cases, Log } from '../ports.js';
import { caseFileName } from '../providers/file-cases.js';
import type { Sql } from './database.js';
import type { Seat } from './seat.js';

/** The `name` of a log's segment. */
const SEGMENT = '';

const readWhere = (condition: string): string => `
  select (
    select coalesce(string_agg(substring(c.bytes from (greatest($2 - c.start, 0) + 1)::integer
      for least($2 + $3 - greatest($2, c.start), length(c.bytes))::integer), '' order by c.start), '')
    from forewrit.chunks c where c.file = f.id and c.start < $2::bigint + $3::bigint
      and c.start >= (select max(p.start) from forewrit.chunks p where p.file = f.id and p.start <= $2)
  ) as bytes from forewrit.files f where f.deployment = $1 and ${condition}`;

const READ_SEGMENT = readWhere(`f.name = '' and f.store = $4 and f.segment = $5`);
const READ_CASES = readWhere(`f.name = $4 and f.name <> ''`);

async function readBytes(sql: Sql, text: string, deployment: string, range: [number, number], ...file: unknown[]) {
  const [offset, length] = range;
  const [row] = await sql.rows<{ bytes: Buffer }>(text, [deployment, offset, Math.min(length, 2 ** 30), ...file]);
  return row ? plainBytes(row.bytes) : null;
}

export const plainBytes = ({ buffer, byteOffset, length }: Buffer): Uint8Array =>
  new Uint8Array(buffer, byteOffset, length);

export const readSegment = (
  sql: Sql,
  deployment: string,
  store: string,
  segment: number,
  offset: number,
  length: number,
): Promise<Uint8Array | null> => readBytes(sql, READ_SEGMENT, deployment, [offset, length], store, segment);

export class PostgresLog implements Log {
  readonly location: string;

  constructor(
    private readonly seat: Seat,
    private readonly store: string,
  ) {
    this.location = `postgres:${seat.deployment}/${store}`;
  }

  segments(): Promise<{ number: number; size: number }[]> {
    return this.seat.sql.rows(
      `select segment as number, size from forewrit.files where deployment = $1 and name = '' and store = $2 order by 1`,
      [this.seat.deployment, this.store],
    );
  }

  read(segment: number, offset: number, length: number): Promise<Uint8Array | null> {
    return readSegment(this.seat.sql, this.seat.deployment, this.store, segment, offset, length);
  }

  async append(segment: number, offset: number, bytes: Uint8Array): Promise<Uint8Array> {
    await this.seat.call('append', this.store, segment, SEGMENT, offset, 0, bytes);
    return (await this.read(segment, offset, Number.POSITIVE_INFINITY)) ?? new Uint8Array();
  }

  /** A row that can be read has been committed, so there is only the comparison to make. */
  async rewrite(segment: number, offset: number, bytes: Uint8Array): Promise<void> {
    const stored = await this.read(segment, offset, bytes.length);
    if (!stored || Buffer.compare(stored, bytes) !== 0)
      throw new ForewritError('LOG-NOT-WRITTEN', 'the log does not hold the bytes that were to be written again');
  }

  async cut(segment: number, size: number): Promise<void> {
    await this.seat.call('cut', this.store, segment, size);
  }
}

export class PostgresCases implements Cases {
  constructor(private readonly seat: Seat) {}

  async append(store: string, segment: number, time: number, lines: Uint8Array): Promise<void> {
    await this.appendTo({ name: caseFileName(store, segment, time), store, segment, modified: time }, lines);
  }

  async appendTo({ name, store, segment, modified }: CaseFile, lines: Uint8Array): Promise<void> {
    await this.seat.call('append', store, segment, name, null, Math.ceil(modified), lines);
  }

  /** Each append was a durable commit. */
  async flush(): Promise<void> {}

  files(): Promise<CaseFile[]> {
    return this.seat.sql.rows(
      `select name, store, segment, modified from forewrit.files where deployment = $1 and name <> '' order by store, segment, name`,
      [this.seat.deployment],
    );
  }

  read(name: string, offset: number, length: number): Promise<Uint8Array | null> {
    return readBytes(this.seat.sql, READ_CASES, this.seat.deployment, [offset, length], name);
  }

  async remove(name: string): Promise<void> {
    await this.seat.callShared('remove_cases', name);
  }
}
