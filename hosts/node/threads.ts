// Shares segments out among this thread and workers. Each starts with its own head, so they need nothing from one another.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { ForewritError } from '../portable/errors.js';
import { bytesIn } from './verifying/segments.js';

/** Less than this is read sooner than a thread starts. */
const BYTES_PER_THREAD = 16 << 20;
/** Each thread costs about 32 MB, so this many keep `verify` under 300 MB. */
const MAX_THREADS = 6;
/** Nearly all that a worker allocates dies at once. By default its heap would grow many times larger. */
const YOUNG_MB = 6;

export type WorkerReply<Result> = { progress: number } | { result: Result };

export interface Job<Item, Result> {
  script: URL;
  workerData: object;
  here(item: Item): Promise<Result>;
  /** What a worker is sent for it. Without that, only this thread can do it. */
  taskOf(item: Item): { size: number } | undefined;
  isLast(result: Result): boolean;
  onProgress?: ((bytes: number) => void) | undefined;
}

/** In the order given, up to the first result that is the last. */
export async function onEveryCore<Item, Result>(items: Item[], job: Job<Item, Result>): Promise<Result[]> {
  const results: Result[] = [];
  let next = 0;
  let end = items.length;

  async function takeInTurn(work: (item: Item) => Promise<Result>): Promise<void> {
    while (next < end) {
      const index = next++;
      const result = await work(items[index] as Item);
      results[index] = result;
      if (job.isLast(result)) end = Math.min(end, index + 1);
    }
  }

  async function sendTo(worker: Worker, item: Item): Promise<Result> {
    const task = job.taskOf(item);
    if (!task) return job.here(item);
    return new Promise((resolve) => {
      worker.removeAllListeners('message');
      worker.on('message', (reply: WorkerReply<Result>) =>
        'result' in reply ? resolve(reply.result) : job.onProgress?.(reply.progress),
      );
      worker.postMessage(task);
    });
  }

  const tasks = items.flatMap((item) => job.taskOf(item) ?? []);
  const threads = Math.min(availableParallelism(), MAX_THREADS, tasks.length, bytesIn(tasks) / BYTES_PER_THREAD);
  const workers = Array.from(
    { length: Math.max(0, Math.floor(threads) - 1) },
    () =>
      new Worker(job.script, {
        workerData: job.workerData,
        execArgv: [],
        resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MB },
      }),
  );
  try {
    const helping = workers.map(
      (worker) =>
        new Promise<void>((resolve, reject) => {
          worker.on('error', (error) => reject(revived(error)));
          once(worker, 'online')
            .then(() => takeInTurn((item) => sendTo(worker, item)))
            .then(resolve, reject);
        }),
    );
    await Promise.all([takeInTurn(job.here), ...helping]);
    return results.slice(0, end);
  } finally {
    end = 0;
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
}

/** An error that crosses threads keeps its fields, but not its class. */
function revived(error: unknown): unknown {
  const { name, code, message } = error as ForewritError;
  return name === 'ForewritError' ? new ForewritError(code, message, { cause: error }) : error;
}

/** Lets the event loop turn between chunks, so that a worker never waits long for its next segment. */
export async function* yielding(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    yield chunk;
    await new Promise(setImmediate);
  }
}
