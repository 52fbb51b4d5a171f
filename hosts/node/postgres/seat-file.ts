// The file in a machine's state folder that says which seat is its own. It is written before the database knows the
// seat, so no crash leaves a seat that nobody can name.
import { existsSync } from 'node:fs';
import { parseUtf8, randomHex, toUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import { markerPath, seatPath } from '../fleet.js';
import type { Layout } from '../layout.js';
import { realDisk } from '../providers/real-disk.js';
import type { SeatName } from './seat.js';

const FORMAT = 'forewrit-replica/1';
const MARKER = 'forewrit-in-postgres/1\n';

/** What the replica that founded or moved a deployment is called, unless it was named. */
export const FIRST_REPLICA = 'first';

export interface SeatFile extends SeatName {
  /** From the start of a move until its end. Neither the old state nor the new may be used meanwhile. */
  moving?: true;
}

export function newSeat(replica: string): SeatName {
  if (/^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$/.test(replica)) return { seat: randomHex(16), replica };
  throw new ForewritError('USAGE', "a replica's name has up to 64 letters, digits, and after the first . _ -");
}

export function readSeat(layout: Layout): SeatFile | undefined {
  const bytes = realDisk.read(seatPath(layout));
  if (!bytes) return undefined;
  try {
    const { '@format': format, ...seat } = parseUtf8<SeatFile & { '@format': string }>(bytes);
    if (format === FORMAT && typeof seat.seat === 'string' && typeof seat.replica === 'string') return seat;
  } catch {
    // Reported below.
  }
  const advice = 'Move it aside, then run `forewrit postgres takeover NAME`';
  throw new ForewritError('STATE-DAMAGED', `${seatPath(layout)} is damaged, or is from a newer Forewrit. ${advice}`);
}

export async function writeSeat(layout: Layout, seat: SeatFile): Promise<void> {
  await realDisk.makeFolder(layout.state);
  await realDisk.replace(seatPath(layout), toUtf8(`${JSON.stringify({ '@format': FORMAT, ...seat })}\n`));
  await realDisk.makeFolder(layout.data, true);
  if (!existsSync(markerPath(layout))) await realDisk.replace(markerPath(layout), toUtf8(MARKER), true);
}
