// Drives the core's chain verifier over bytes, and checks the signatures that it hands back.
import { Fault } from '../../core/codes.js';
import { concat, parseUtf8 } from './bytes.js';
import { describeFault, type LogFault } from './faults.js';
import type { Head, KnownHead, Receipt } from './formats.js';
import { firstForged, readClaims } from './signatures.js';
import type { Trust } from './trust.js';

const STEP_BYTES = 1 << 20;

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
      if (!(await scanner.feed(chunk.subarray(at, at + STEP_BYTES)))) return scanner.finish(false);
    }
  }
  return scanner.finish(true);
}

class FileScanner {
  readonly #runs: Run[] = [];
  #head: Head | undefined;
  #open: Run | undefined;
  #lines = 0;
  #waiting: Uint8Array[] = [];
  #waitingBytes = 0;
  #fault: LogFault | null = null;
  /** The signature checks of the previous step, which go on while this one is hashed. */
  #checking: Promise<LogFault | null> = Promise.resolve(null);

  constructor(
    private readonly trust: Trust,
    private readonly file: string,
    private readonly options: ScanOptions,
  ) {
    this.#head = options.from;
  }

  async feed(bytes: Uint8Array): Promise<boolean> {
    this.#waiting.push(bytes);
    this.#waitingBytes += bytes.length;
    if (this.#waitingBytes >= STEP_BYTES / 4) await this.#drain(false);
    return this.#fault === null;
  }

  async finish(isEnd: boolean): Promise<Scanned> {
    if (isEnd && this.#waitingBytes > 0) await this.#drain(true);
    // A forged signature comes at or before any fault that the core found.
    return { runs: this.#runs, fault: (await this.#checking) ?? this.#fault };
  }

  async #drain(end: boolean): Promise<void> {
    const { quick, known = [] } = this.options;
    for (let more = true; more && this.#fault === null; ) {
      const context = `${JSON.stringify({ head: this.#head, quick, known, end })}\n`;
      const [report, claims, digests] = this.trust.core.run('scan', context, ...this.#waiting);
      const step = parseUtf8<Step>(report);
      const before = this.#checking;
      this.#checking = this.#confirm(before, step, claims, digests);
      this.#checking.catch(() => {});
      this.#advance(step);
      this.#fault = (await before) ?? this.#fault;
      more = step.elsewhere;
    }
  }

  /** Runs up to its first await at once, so it reads the core's memory and this scanner's place before they change. */
  async #confirm(
    before: Promise<LogFault | null>,
    step: Step,
    claims: Uint8Array,
    digests: Uint8Array,
  ): Promise<LogFault | null> {
    const { onVerified, onProgress } = this.options;
    const firstLine = this.#lines;
    const verified =
      onVerified && step.head
        ? ([joined(this.#waiting).subarray(0, step.consumed), digests.slice()] as const)
        : undefined;
    const [forged, earlier] = await Promise.all([firstForged(readClaims(claims), this.trust.platform.check), before]);
    if (earlier) return earlier;
    if (forged) return describeFault(Fault.SIGNATURE, this.file, firstLine + forged.tag);
    if (verified) await onVerified?.(...verified);
    onProgress?.(step.consumed);
    return null;
  }

  #advance(step: Step): void {
    if (step.fault) {
      this.#fault = describeFault(step.fault.code, this.file, this.#lines + step.fault.line);
      return;
    }
    if (step.head) this.#extendRun(step, step.head);
    this.#lines += step.lines;
    this.#waitingBytes -= step.consumed;
    this.#waiting = dropBytes(this.#waiting, step.consumed);
    if (step.elsewhere) this.#head = this.#open = undefined;
  }

  #extendRun(step: Step, end: Head): void {
    if (!this.#open) {
      const start = (step.header ?? this.#head) as Head;
      this.#open = {
        start,
        end,
        notes: [],
        last: step.last,
        file: this.file,
        firstLine: this.#lines + 1,
        lastLine: 0,
        seals: 0,
      };
      this.#runs.push(this.#open);
    }
    Object.assign(this.#open, {
      end,
      last: step.last,
      lastLine: this.#lines + step.lines,
      seals: this.#open.seals + step.seals,
    });
    this.#open.notes.push(...step.notes);
    this.#head = end;
  }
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
