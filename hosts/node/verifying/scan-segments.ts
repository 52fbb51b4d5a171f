// Scans segments on every core. Each starts with its own head, so they need nothing from one another.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { KnownHead, TrustFile } from '../../portable/formats.js';
import { type Scanned, scanFile } from '../../portable/scan.js';
import type { Trust } from '../../portable/trust.js';
import { bytesIn, chunksOf, type Segment } from './segments.js';

/** Less than this is scanned sooner than a thread starts. */
const BYTES_PER_THREAD = 16 << 20;
/** Each thread costs memory, and past this many the disk is the limit. */
const MAX_THREADS = 8;

export interface ScanSettings {
  known: KnownHead[];
  quick: boolean;
}

export interface WorkerSetup extends ScanSettings {
  module: WebAssembly.Module;
  trustFile: TrustFile;
}

export type WorkerTask = Required<Pick<Segment, 'name' | 'path' | 'size'>>;

export type WorkerReply = { progress: number } | { scanned: Scanned };

/** In the order given, up to the first segment that has a fault. */
export async function scanSegments(
  trust: Trust,
  segments: Segment[],
  settings: ScanSettings,
  onProgress?: (bytes: number) => void,
): Promise<Scanned[]> {
  const results: Scanned[] = [];
  let next = 0;
  let end = segments.length;

  async function takeInTurn(scan: (segment: Segment) => Promise<Scanned>): Promise<void> {
    while (next < end) {
      const index = next++;
      results[index] = await scan(segments[index] as Segment);
      if (results[index].fault) end = Math.min(end, index + 1);
    }
  }

  const scanHere = (segment: Segment): Promise<Scanned> =>
    scanFile(trust, segment.name, yielding(chunksOf(segment)), { ...settings, onProgress });

  async function scanIn(worker: Worker, segment: Segment): Promise<Scanned> {
    const { name, path, size } = segment;
    if (path === undefined) return scanHere(segment);
    return new Promise((resolve, reject) => {
      worker.removeAllListeners('message').removeAllListeners('error').on('error', reject);
      worker.on('message', (reply: WorkerReply) =>
        'scanned' in reply ? resolve(reply.scanned) : onProgress?.(reply.progress),
      );
      worker.postMessage({ name, path, size } satisfies WorkerTask);
    });
  }

  const files = segments.filter(({ path }) => path !== undefined);
  const threads = Math.min(availableParallelism(), MAX_THREADS, files.length, bytesIn(files) / BYTES_PER_THREAD);
  const workerData: WorkerSetup = { ...settings, module: trust.platform.module, trustFile: trust.trustFile };
  const workers = Array.from(
    { length: Math.max(0, Math.floor(threads) - 1) },
    () => new Worker(new URL('./scan-worker.js', import.meta.url), { workerData, execArgv: [] }),
  );
  try {
    const helping = workers.map(async (worker) => {
      await once(worker, 'online');
      await takeInTurn((segment) => scanIn(worker, segment));
    });
    await Promise.all([takeInTurn(scanHere), ...helping]);
    return results.slice(0, end);
  } finally {
    end = 0;
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
}

/** Lets the event loop turn between chunks, so that a worker never waits long for its next segment. */
async function* yielding(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    yield chunk;
    await new Promise(setImmediate);
  }
}
