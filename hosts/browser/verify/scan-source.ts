import { fromUtf8, NEWLINE } from '../../portable/bytes.js';
import { type Run, type Scanned, type ScanOptions, scanFile } from '../../portable/scan.js';
import type { Trust } from '../../portable/trust.js';
import { readChunks, readRange, type Source } from '../files/source.js';
import type { FileRows } from '../rows/columns.js';
import { Indexer } from '../rows/indexer.js';

const EXCERPT_BYTES = 1200;
const SEAL_START = '{"@s';
/** The most that the scanner takes in one step. */
const PIECE_BYTES = 1 << 20;
const MAX_LINES_SEARCHED = 512;

export interface ScannedSource {
  scanned: Scanned;
  /** What verified. In a faulty file, that is the commits before the fault. */
  runs: Run[];
  rows: FileRows;
  /** The start of the line at fault. Nothing vouches for it. */
  excerpt?: string;
}

export async function scanSource(trust: Trust, source: Source, options: ScanOptions): Promise<ScannedSource> {
  const whole = await scanPrefix(trust, source, source.size, options);
  const { scanned } = whole;
  if (!scanned.fault) return whole;
  // The scanner hands over nothing from the step in which it met the fault, so the sound part is scanned again.
  const { lineStart, sealedEnd } = await locateLine(source, scanned.fault.line ?? 1);
  const sound = await scanPrefix(trust, source, sealedEnd, { ...options, onProgress: undefined });
  const excerpt = fromUtf8(await readRange(source, lineStart, lineStart + EXCERPT_BYTES)).split('\n')[0] as string;
  const { runs, rows } = sound.scanned.fault ? { runs: [], rows: new Indexer().finish() } : sound;
  return { scanned, runs, rows, excerpt };
}

async function scanPrefix(trust: Trust, source: Source, end: number, options: ScanOptions): Promise<ScannedSource> {
  const indexer = new Indexer();
  const onVerified = (lines: Uint8Array, digests: Uint8Array): void => indexer.add(lines, digests);
  const scanned = await scanFile(trust, source.path, cutAtSeals(readChunks(source, 0, end)), {
    ...options,
    onVerified,
  });
  return { scanned, runs: scanned.runs, rows: indexer.finish() };
}

/** The same bytes. A piece that ends with a seal leaves nothing over, so the scanner need not copy it to hand it on. */
async function* cutAtSeals(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (let rest of chunks) {
    while (rest.length > PIECE_BYTES) {
      const end = endOfLastSeal(rest.subarray(0, PIECE_BYTES)) ?? PIECE_BYTES;
      yield rest.subarray(0, end);
      rest = rest.subarray(end);
    }
    yield rest;
  }
}

function endOfLastSeal(bytes: Uint8Array): number | undefined {
  for (let end = bytes.lastIndexOf(NEWLINE), lines = 0; end > 0 && lines < MAX_LINES_SEARCHED; lines++) {
    const start = bytes.lastIndexOf(NEWLINE, end - 1) + 1;
    if (String.fromCharCode(...bytes.subarray(start, start + SEAL_START.length)) === SEAL_START) return end + 1;
    end = start - 1;
  }
  return undefined;
}

/** Where a line starts, and where the last seal before it ends. */
async function locateLine(source: Source, wanted: number): Promise<{ lineStart: number; sealedEnd: number }> {
  const found = { lineStart: 0, sealedEnd: 0 };
  let [line, offset, start] = [1, 0, ''];
  for await (const chunk of readChunks(source)) {
    for (let at = 0; at < chunk.length && line < wanted;) {
      const end = chunk.indexOf(NEWLINE, at);
      // The first bytes of a line can lie in two chunks.
      start += String.fromCharCode(...chunk.subarray(at, at + SEAL_START.length - start.length));
      if (end < 0) break;
      at = end + 1;
      found.lineStart = offset + at;
      if (start === SEAL_START) found.sealedEnd = found.lineStart;
      [line, start] = [line + 1, ''];
    }
    if (line === wanted) break;
    offset += chunk.length;
  }
  return found;
}
