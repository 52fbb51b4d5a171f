import type { Source } from '../files/source.js';
import { coreWasm, startWorker } from './embedded.js';
import type { ScannedSource } from './scan-source.js';
import type { Job, Reply } from './worker.js';

const MAX_WORKERS = 8;

export interface Pass extends Pick<Job, 'trust' | 'known' | 'quick'> {
  signal: AbortSignal;
  onProgress(bytes: number): void;
}

/** Scans the files in parallel, and gives the results in the order of the files. */
export async function scanInWorkers(sources: Source[], pass: Pass): Promise<ScannedSource[]> {
  const { trust, known, quick, signal } = pass;
  const count = Math.min(sources.length, navigator.hardwareConcurrency, MAX_WORKERS);
  const workers = Array.from({ length: count }, startWorker);
  const wasm = coreWasm();
  const results: ScannedSource[] = [];
  let next = 0;
  async function work(worker: Worker): Promise<void> {
    while (next < sources.length) {
      signal.throwIfAborted();
      const index = next++;
      results[index] = await runJob(worker, { wasm, trust, known, quick, source: sources[index] as Source }, pass);
    }
  }
  try {
    await Promise.all(workers.map(work));
    return results;
  } finally {
    for (const worker of workers) worker.terminate();
  }
}

function runJob(worker: Worker, job: Job, { signal, onProgress }: Pass): Promise<ScannedSource> {
  return new Promise((resolve, reject) => {
    worker.onerror = ({ message }) => reject(new Error(`a worker stopped: ${message ?? 'the browser refused it'}`));
    worker.onmessage = ({ data }: MessageEvent<Reply>) => {
      if (signal.aborted) reject(signal.reason);
      else if ('progress' in data) onProgress(data.progress);
      else if ('result' in data) resolve(data.result);
      else reject(new Error(data.error));
    };
    worker.postMessage(job);
  });
}
