// Recovery deletes no evidence: whatever leaves a log is first flushed to a side file, which the exit receipt names.
import type { SealedHead } from '../../portable/formats.js';
import { scanFile } from '../../portable/scan.js';
import { sha256Hex } from '../digest.js';
import { LOG_KINDS } from '../ports.js';
import type { Coordinator } from './coordinator.js';
import { type Excess, type Extent, endOfCommits } from './excess.js';
import type { Cursor, Follower } from './follower.js';
import { putChecked } from './put-checked.js';
import { sealedHead } from './state.js';

const NAME = /^([0-9a-f]{16})-(\d+)-[0-9a-f]{64}\.torn$/;
const MAX_NAMED = 2048;

/** Leaves the log ending, durably, with its last valid commit. */
export async function keepValid(
  coordinator: Coordinator,
  follower: Follower,
  { kept, torn }: Pick<Excess, 'kept' | 'torn'>,
): Promise<void> {
  for (const { segment, offset, bytes } of kept) await follower.write((log) => log.rewrite(segment, offset, bytes));
  for (const extent of torn) await setAside(coordinator, follower, extent);
}

/**
 * For a stream that is being given up. Its sound segments stay where they are, and still verify.
 * Gives the furthest head of each log, whether protected state or the files have it.
 */
export async function setAsideFaulty(coordinator: Coordinator): Promise<SealedHead[]> {
  const { stream } = coordinator.snapshot.state;
  const furthest: SealedHead[] = [];
  for (const kind of LOG_KINDS) {
    const follower = coordinator.followers[kind];
    const protectedHead = sealedHead(stream, kind);
    let head = protectedHead;
    for (const { number: segment, size: length } of await follower.segments()) {
      const whole = await readExtent(follower, { segment, offset: 0, length });
      const bytes = whole.subarray(0, endOfCommits(whole));
      const { fault, runs } = await scanFile(coordinator.authority, '', bytes, { known: [protectedHead] });
      const end = fault || runs.some((run) => run.end.store !== head.store) ? undefined : runs.at(-1)?.end;
      const sound = end ? bytes.length : 0;
      await keepValid(coordinator, follower, {
        kept: end && segment >= stream[kind].segment ? [{ segment, offset: 0, bytes }] : [],
        torn: sound < length ? [{ segment, offset: sound, length: length - sound }] : [],
      });
      if (end && end.size > head.size) head = { store: end.store, size: end.size, seal: end.seal };
    }
    furthest.push(head);
  }
  return furthest;
}

/** An earlier attempt may have cut the log and died before flushing. A loss of power would bring the torn bytes back. */
export async function flushEnd(follower: Follower, cursor: Cursor): Promise<void> {
  const { segment, offset } = cursor.tail;
  if ((await follower.compare(cursor)) !== 'agrees') throw new Error('the log changed while it was being recovered');
  if (segment > 0) await follower.write((log) => log.cut(segment, offset));
  await follower.write((log) => log.cut(segment + 1, 0));
}

/** The side files made since the last exit, by this attempt or by one that crashed. */
export async function salvaged({ providers, deadline, snapshot }: Coordinator): Promise<string[]> {
  const { id, recovery } = snapshot.state.stream;
  const names = (await deadline.within('salvage store', providers.salvage.list())).map(({ name }) => name);
  const isNew = (name: string): boolean => NAME.exec(name)?.[1] === id && Number(NAME.exec(name)?.[2]) > recovery;
  return names.filter(isNew).sort().slice(0, MAX_NAMED);
}

async function setAside(
  { providers, deadline, snapshot }: Coordinator,
  follower: Follower,
  extent: Extent,
): Promise<void> {
  const bytes = await readExtent(follower, extent);
  const name = `${snapshot.state.stream.id}-${snapshot.latch.generation}-${sha256Hex(bytes)}.torn`;
  await deadline.within('salvage store', putChecked(providers.salvage, name, bytes));
  await follower.write((log) => log.cut(extent.segment, extent.offset));
}

async function readExtent(follower: Follower, { segment, offset, length }: Extent): Promise<Uint8Array> {
  const bytes = await follower.read(segment, offset, length);
  if (bytes?.length !== length) throw new Error('the log changed while it was being recovered');
  return bytes;
}
