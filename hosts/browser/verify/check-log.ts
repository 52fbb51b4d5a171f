// Verifies a log in one pass, or in two where signatures would keep the person waiting.
import { fromUtf8 } from '../../portable/bytes.js';
import type { KnownHead } from '../../portable/formats.js';
import { judgeLog, type LogVerdict } from '../../portable/log-verdict.js';
import type { Trust } from '../../portable/trust.js';
import { readRange, type Source } from '../files/source.js';
import type { IndexedFile } from '../rows/ledger.js';
import { scanInWorkers } from './pool.js';
import type { ScannedSource } from './scan-source.js';

const SAMPLE_BYTES = 256 << 10;
const SAMPLED_FILES = 4;
const MANY_SEALS = 2000;
/** With more bytes than this to a seal, hashing is most of the work and a quick pass would save little. */
const MAX_BYTES_TO_A_SEAL = 6000;

export interface CheckedLog {
  verdict: LogVerdict;
  quick: boolean;
  files: IndexedFile[];
  excerpt: string | undefined;
}

export interface Checking {
  signal: AbortSignal;
  /** Of the pass that is running, from 0 to 1. */
  onProgress(fraction: number): void;
}

/** The last verdict that it gives is the full one. */
export async function* checkLog(
  trust: Trust,
  sources: Source[],
  known: KnownHead[],
  { signal, onProgress }: Checking,
): AsyncGenerator<CheckedLog> {
  const totalBytes = sources.reduce((sum, { size }) => sum + size, 0);
  for (const quick of (await hasManySeals(sources, totalBytes)) ? [true, false] : [false]) {
    let done = 0;
    const results = await scanInWorkers(sources, {
      trust: JSON.stringify(trust.trustFile),
      known,
      quick,
      signal,
      onProgress(bytes) {
        done += bytes;
        onProgress(done / totalBytes);
      },
    });
    const scans = results.map(({ scanned }) => scanned);
    const files = sources.map((source, index) => ({ source, ...(results[index] as ScannedSource) }));
    const excerpt = results.find(({ scanned }) => scanned.fault)?.excerpt;
    yield { verdict: judgeLog(trust, scans, known), quick, files, excerpt };
  }
}

/** An estimate from unverified bytes. It chooses only the order of the work. */
async function hasManySeals(sources: Source[], totalBytes: number): Promise<boolean> {
  const largest = sources.toSorted((left, right) => right.size - left.size).slice(0, SAMPLED_FILES);
  const samples = await Promise.all(largest.map((source) => readRange(source, 0, SAMPLE_BYTES)));
  const text = samples.map(fromUtf8).join('');
  const bytesToASeal = text.length / text.split('\n{"@seal"').length;
  return bytesToASeal < MAX_BYTES_TO_A_SEAL && totalBytes / bytesToASeal > MANY_SEALS;
}
