// Drives the core's chain verifier over bytes, and checks the signatures that it hands back.

import { Fault } from '../../core/codes.js';
import { concat, NEWLINE, parseUtf8 } from './bytes.js';
import { ForewritError } from './errors.js';
import { describeFault, type LogFault } from './faults.js';
import type { Head, KnownHead, Receipt } from './formats.js';
import { type Claim, firstForged, readClaims } from './signatures.js';
import type { Trust } from './trust.js';

const STEP_BYTES = 1 << 20;
const MAX_RUNS = 1024;

export interface ScanOptions {
  /** Check every hash, but only the last seal of each signer's run, which covers the earlier ones. */
  quick?: boolean | undefined;
  known?: KnownHead[] | undefined;
  /** Where the bytes start, if not with a header. */
  from?: Head | undefined;
  onProgress?: ((bytes: number) => void) | undefined;
  /** Gets whole commits once they have verified: their lines, and the 32-byte digest of each receipt. */
  onVerified?: ((lines: Uint8Array, digests: Uint8Array) => void | Promise<void>) | undefined;
}

/** Commits that follow one another. A file usually holds one run. */
export interface Run {
  start: Head;
  end: Head;
  /** Its prune and recovery-exit receipts. */
  notes: Receipt[];
  last: Receipt;
  file: string;
  firstLine: number;
  lastLine: number;
  seals: number;
}

export interface Scanned {
  /** All that verified before the fault, if there is one. */
  runs: Run[];
  fault: LogFault | null;
}

interface Step {
  consumed: number;
  lines: number;
  seals: number;
  elsewhere: boolean;
  fault?: { code: string; line: number };
  head?: Head;
  header?: Head;
  last: Receipt;
  notes: Receipt[];
}

export type Chunks = Uint8Array | Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** Memory is bounded by one commit and one step, whatever the length of `chunks`. A chunk must not be reused. */
export async function scanFile(
  trust: Trust,
  file: string,
  chunks: Chunks,
  options: ScanOptions = {},
): Promise<Scanned> {
  const scanner = new FileScanner(trust, file, options);
  for await (const chunk of chunks instanceof Uint8Array ? [chunks] : chunks) {
    for (let at = 0; at < chunk.length; at += STEP_BYTES) {
      if (!(await scanner.feed(chunk.subarray(at, at + STEP_BYTES)))) return scanner.finish();
    }
  }
  return scanner.finish();
}

/** One call of the core. What it found holds only if `forged` gives nothing. */
interface Attempt {
  from: Head | undefined;
  linesBefore: number;
  parts: Uint8Array[];
  step: Step;
  digests: Uint8Array;
  forged: Promise<Claim | undefined>;
}

/** It hashes one step while the signatures of the step before are checked, and keeps only what has passed both. */
class FileScanner {
  readonly #runs: Run[] = [];
  #open: Run | undefined;
  #settled: Promise<LogFault | null> = Promise.resolve(null);
  // How far the hashing has come.
  #head: Head | undefined;
  #lines = 0;
  #unsealed: Uint8Array[] = [];
  #fresh: Uint8Array[] = [];
  #freshBytes = 0;
  #stopped = false;

  constructor(
    private readonly trust: Trust,
    private readonly file: string,
    private readonly options: ScanOptions,
  ) {
    this.#head = options.from;
  }

  async feed(bytes: Uint8Array): Promise<boolean> {
    this.#fresh.push(bytes);
    this.#freshBytes += bytes.length;
    if (this.#freshBytes >= STEP_BYTES / 4) await this.#drain(false);
    return !this.#stopped;
  }

  async finish(): Promise<Scanned> {
    if (this.#freshBytes > 0 || this.#unsealed.length > 0) await this.#drain(true);
    return { fault: await this.#settled, runs: this.#runs };
  }

  async #drain(end: boolean): Promise<void> {
    let parts = [...this.#unsealed, joined(this.#fresh)];
    this.#fresh = [];
    this.#freshBytes = 0;
    for (let more = true; more && !this.#stopped;) {
      const attempt = this.#attempt(this.#head, this.#lines, parts, { quick: this.options.quick, end });
      const { step } = attempt;
      const before = this.#settled;
      this.#settled = before.then((fault) => fault ?? this.#settle(attempt));
      this.#settled.catch(ignore);
      this.#head = step.elsewhere ? undefined : (step.head ?? this.#head);
      this.#lines += step.lines;
      this.#unsealed = parts = dropBytes(parts, step.consumed);
      this.#stopped = (await before) !== null || step.fault !== undefined;
      more = step.elsewhere;
    }
  }

  #attempt(from: Head | undefined, linesBefore: number, parts: Uint8Array[], mode: object): Attempt {
    const context = `${JSON.stringify({ head: from, known: this.options.known ?? [], ...mode })}\n`;
    const [report, claims, digests] = this.trust.core.run('scan', context, ...parts);
    const step = parseUtf8<Step>(report);
    const kept = digests.slice(0, this.options.onVerified ? undefined : 0);
    const forged = firstForged(readClaims(claims), this.trust.platform.check);
    forged.catch(ignore);
    return { from, linesBefore, parts, step, digests: kept, forged };
  }

  /** After a fault it checks the lines before it again, in full: they may hold an earlier one, and the rest is kept. */
  async #settle(attempt: Attempt): Promise<LogFault | null> {
    const forged = await attempt.forged;
    const fault = forged ? { code: Fault.SIGNATURE, line: forged.tag } : attempt.step.fault;
    if (!fault) {
      await this.#keep(attempt);
      return null;
    }
    const { from, linesBefore, parts } = attempt;
    const earlier = await this.#settle(this.#attempt(from, linesBefore, [linesOf(joined(parts), fault.line - 1)], {}));
    return earlier ?? describeFault(fault.code, this.file, linesBefore + fault.line);
  }

  async #keep({ from, linesBefore, parts, step, digests }: Attempt): Promise<void> {
    const { head: end, last } = step;
    if (end) {
      if (!this.#open) {
        const start = (step.header ?? from) as Head;
        this.#open = {
          start,
          end,
          notes: [],
          last,
          file: this.file,
          firstLine: linesBefore + 1,
          lastLine: 0,
          seals: 0,
        };
        if (this.#runs.push(this.#open) > MAX_RUNS) throw tooManyRuns(this.file);
      }
      Object.assign(this.#open, {
        end,
        last,
        lastLine: linesBefore + step.lines,
        seals: this.#open.seals + step.seals,
      });
      this.#open.notes.push(...step.notes);
      await this.options.onVerified?.(joined(parts).subarray(0, step.consumed), digests);
    }
    if (step.elsewhere) this.#open = undefined;
    this.options.onProgress?.(step.consumed);
  }
}

/** For a promise whose failure is reported by whoever awaits it later, if anybody still needs it. */
function ignore(): void {}

const tooManyRuns = (file: string): Error =>
  new ForewritError(
    Fault.TOO_LONG,
    `${file} is over the limit of 1,024 unconnected parts. Join segments in their order`,
  );

function linesOf(bytes: Uint8Array, count: number): Uint8Array {
  let end = 0;
  for (let line = 0; line < count; line++) end = bytes.indexOf(NEWLINE, end) + 1;
  return bytes.subarray(0, end);
}

function joined(parts: Uint8Array[]): Uint8Array {
  return parts.length === 1 ? (parts[0] as Uint8Array) : concat(parts);
}

function dropBytes(parts: Uint8Array[], count: number): Uint8Array[] {
  const rest: Uint8Array[] = [];
  let left = count;
  for (const part of parts) {
    if (left < part.length) rest.push(part.subarray(left));
    left = Math.max(0, left - part.length);
  }
  return rest;
}
