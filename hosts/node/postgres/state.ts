// Protected state and the latch of one seat.
import { Cause } from '../../../core/codes.js';
import { ForewritError } from '../../portable/errors.js';
import type { Latch, LatchValue, ProtectedState, State, StreamState } from '../ports.js';
import { registeredStreams } from './registry.js';
import type { Seat } from './seat.js';

const READ = `
  select t.fenced, json_build_object('generation', t.generation, 'cause', t.cause, 'exit', t.exit) as latch,
    (select json_build_object('authority', d.authority, 'floors', d.floors, 'stream', s.state, 'time', (
        select json_build_object('epoch', epoch, 'highest', highest) from (
          select o.epoch, o.highest from forewrit.streams o where o.deployment = $1 and o.status = 'open'
          union all values (d.epoch, d.highest), (s.epoch, s.highest)
        ) times order by epoch desc, highest desc limit 1))
      from forewrit.deployments d, forewrit.streams s where d.id = $1 and s.deployment = $1 and s.id = t.stream) as state,
    (select min(o.id) from forewrit.streams o
      where o.deployment = $1 and o.status = 'open' and o.id <> t.stream and o.state->'retiring' = 'true') as retiring
  from forewrit.seats t where t.deployment = $1 and t.id = $2`;

interface Reading {
  state: State | null;
  latch: LatchValue;
  /** Another stream that is retiring a receipt key. */
  retiring: string | null;
}

/** A latch that is not there must not read as clear. */
const NO_SEAT: Reading = { state: null, latch: { generation: 0, cause: Cause.INTEGRITY, exit: null }, retiring: null };

/** `keepSeat` is awaited before anything makes the seat known to the database. */
export function seatState(
  seat: Seat,
  isIndependent: () => boolean,
  keepSeat: () => Promise<void>,
): { state: ProtectedState; latch: Latch } {
  const { replica } = seat.name;
  let latest = NO_SEAT;
  /** Read by the same statement as the state. It serves only a read of the latch that follows in the same tick. */
  let companion: LatchValue | undefined;
  /** How many receipts each stream had when `streams` last said. */
  let heads: string | null = null;

  async function read(): Promise<Reading> {
    const [row] = await seat.sql.rows<Reading & { fenced: boolean }>(READ, [seat.deployment, seat.name.seat]);
    if (row?.fenced) seat.noteFenced();
    latest = row ?? NO_SEAT;
    return latest;
  }

  const state: ProtectedState = {
    get independent() {
      return isIndependent();
    },
    async read() {
      const reading = await read();
      companion = reading.latch;
      process.nextTick(() => {
        companion = undefined;
      });
      return reading.state;
    },
    // What can be read is durable already. Every commit starts here, so this stops one that could not be advanced to.
    secure() {
      if (latest.retiring === null) return;
      const advice = `If that lasts, its replica has died: start it again, or run \`forewrit postgres takeover ${latest.retiring}\``;
      throw new ForewritError('FLEET-RETIRING', `stream ${latest.retiring} is retiring a receipt key. ${advice}`);
    },
    async create(first) {
      await keepSeat();
      await seat.call('add_stream', replica, JSON.stringify(first));
    },
    advance: (from, to) => seat.call<boolean>('advance', JSON.stringify(from), JSON.stringify(to), heads),
    async fence() {
      await seat.call('fence');
    },
    async streams() {
      const registered = await registeredStreams(seat.sql, seat.deployment);
      const streams = registered.flatMap(({ status, state }) => (status === 'given-up' ? [] : [state]));
      heads = JSON.stringify(Object.fromEntries(streams.map((stream) => [stream.id, receiptsOf(stream)])));
      return streams;
    },
  };

  const latch: Latch = {
    read() {
      const known = companion;
      companion = undefined;
      return known ?? read().then(({ latch }) => latch);
    },
    async create() {
      await keepSeat();
      await seat.call('add_seat', replica);
    },
    async set(cause, above) {
      await keepSeat();
      await seat.call('set_latch', replica, cause, above);
    },
    async clear(generation, exit) {
      if (await seat.call<boolean>('clear_latch', generation, exit)) return;
      throw new Error('the latch is not at the generation that this exit was made for');
    },
  };
  return { state, latch };
}

export const receiptsOf = ({ primary, fallback }: StreamState): number => primary.size + fallback.size;
