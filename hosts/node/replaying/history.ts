// A deployment's logs, cases and releases, read through the ports. It takes no lock and writes nothing.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ForewritError } from '../../portable/errors.js';
import type { ReplaySource } from '../../portable/replay-log.js';
import type { Trust } from '../../portable/trust.js';
import { openTrust } from '../../portable/verify-log.js';
import { archivedCases } from '../admin/archive.js';
import { openDeployment } from '../deployment.js';
import { formerHeads } from '../evidence/former-heads.js';
import { loadRelease, releaseName } from '../evidence/releases.js';
import { requireState, sealedHeads, storeOf } from '../evidence/state.js';
import { findLayout, type Layout } from '../layout.js';
import { nodePlatform } from '../platform.js';
import { type Awaitable, type Cases, LOG_KINDS, type Providers, type State } from '../ports.js';
import type { Disk } from '../providers/disk.js';
import { FileCases } from '../providers/file-cases.js';
import { FileLog, parseSegmentName, segmentName } from '../providers/file-log.js';
import { localProviders } from '../providers/local.js';
import { realDisk, unlessMissing } from '../providers/real-disk.js';
import { yielding } from '../threads.js';
import { readRange } from '../verifying/segments.js';

const CHUNK_BYTES = 1 << 20;

/** Reads with node:fs, so it needs no addon. */
const plainDisk: Disk = {
  ...realDisk,
  read: (path, offset = 0, length) =>
    unlessMissing(() =>
      length === undefined ? readFileSync(path).subarray(offset) : readRange(path, offset, length),
    ) ?? null,
};

type Read = (offset: number, length: number) => Awaitable<Uint8Array | null>;

export interface History {
  trust: Trust;
  source: ReplaySource;
  /** The source's files, each as far as it is committed. */
  segments: { name: string; size: number; read: Read }[];
  state: State | null;
  /** The streams of other replicas whose logs cannot be read from here. */
  elsewhere: string[];
}

export async function withHistory<Result>(
  dir: string,
  archive: string | undefined,
  work: (history: History) => Promise<Result>,
): Promise<Result> {
  if (archive !== undefined && !existsSync(archive))
    throw new ForewritError('FILE-MISSING', `there is no archive at ${archive}`);
  const layout = findLayout(dir);
  const providers = await readingProviders(layout);
  try {
    return await work(await historyOf(providers, layout, archive));
  } finally {
    await providers.close();
  }
}

/** Where no gate could run, the files can still be read. Protected state says nothing about a copy. */
async function readingProviders(layout: Layout): Promise<Providers> {
  try {
    return (await openDeployment({}, layout)).providers;
  } catch (error) {
    const { code } = error as ForewritError;
    if (code === 'DEPLOYMENT-COPIED') return localProviders(plainDisk, { ...layout, state: join(layout.data, 'none') });
    if (code === 'ADDON-UNAVAILABLE') return localProviders(plainDisk, layout);
    throw error;
  }
}

export async function historyOf(providers: Providers, layout: Layout, archive?: string): Promise<History> {
  // State comes first, so that the logs and cases hold at least what it names.
  const stored = await providers.state.read();
  const streams = stored ? await providers.state.streams() : [];
  const state = stored && requireState(await providers.state.read());
  const trust = state
    ? await loadRelease(nodePlatform(), providers, state.authority)
    : await openTrust(nodePlatform(), { trust: readFileSync(layout.trust) });

  const cases = new Map<string, { store: Cases; name: string }[]>();
  for (const store of archive
    ? [providers.cases, new FileCases(plainDisk, archivedCases(archive))]
    : [providers.cases]) {
    for (const file of await store.files()) {
      cases.getOrInsert(`${file.store} ${file.segment}`, []).push({ store, name: file.name });
    }
  }

  const segments: History['segments'] = [];
  const folders = [layout.primary, layout.fallback, ...(archive ? [archive] : [])];
  const filed = folders.flatMap((folder) => plainDisk.list(folder)).flatMap(({ name }) => parseSegmentName(name) ?? []);
  const ids = [...(await streamIds(providers)), ...filed.map(({ stream }) => stream)];
  for (const id of [...new Set(ids)].sort()) {
    for (const kind of LOG_KINDS) {
      // What lies past a protected tail is still being committed, or awaits recovery.
      const tail = streams.find((stream) => stream.id === id)?.[kind];
      const numbered = new Map<number, { size: number; read: Read }>();
      for (const log of [...(archive ? [new FileLog(plainDisk, archive, id, kind)] : []), providers.log(id, kind)]) {
        for (const { number, size } of await log.segments()) {
          if (tail && number > tail.segment) continue;
          const read = async (offset: number, length: number): Promise<Uint8Array> =>
            (await log.read(number, offset, length)) ?? prunedMeanwhile(storeOf(id, kind));
          numbered.set(number, { read, size: number === tail?.segment ? tail.offset : size });
        }
      }
      for (const [number, segment] of [...numbered].sort(([left], [right]) => left - right))
        segments.push({ name: segmentName(id, kind, number), ...segment });
    }
  }

  const isHere = (id: string): boolean => id === state?.stream.id || segments.some(({ name }) => name.startsWith(id));
  const source: ReplaySource = {
    files: segments.map(({ name, read, size }) => [name, chunksFrom(read, size)]),
    known: streams.filter(({ id }) => isHere(id)).flatMap(sealedHeads),
    cases: (store, segment) =>
      (cases.get(`${store} ${segment}`) ?? []).map(({ store: holder, name }) => [
        name,
        chunksFrom((offset, length) => holder.read(name, offset, length)),
      ]),
    release: async (digest) =>
      (await providers.history.get(releaseName(digest))) ?? providers.artifacts.get(releaseName(digest)),
  };
  return { trust, source, segments, state, elsewhere: streams.map(({ id }) => id).filter((id) => !isHere(id)) };
}

/** Those in use, those that were given up, and any other that has cases. */
export async function streamIds(providers: Providers): Promise<string[]> {
  const stores = [...(await formerHeads(providers)), ...(await providers.cases.files())];
  return [...(await providers.state.streams()).map(({ id }) => id), ...stores.map(({ store }) => store.slice(0, 16))];
}

export const chunksFrom = (read: Read, size: number = Number.POSITIVE_INFINITY): AsyncGenerator<Uint8Array> =>
  yielding(readChunks(read, size));

async function* readChunks(read: Read, size: number): AsyncGenerator<Uint8Array> {
  for (let offset = 0; offset < size; offset += CHUNK_BYTES) {
    const bytes = await read(offset, Math.min(CHUNK_BYTES, size - offset));
    if (bytes?.length) yield bytes;
    if (!bytes || bytes.length < CHUNK_BYTES) return;
  }
}

export function prunedMeanwhile(store: string): never {
  throw new ForewritError(
    'LOG-CHANGED',
    `a segment of ${store} went away while it was being read. Run the command again`,
  );
}
