// Verifies a log, and has the core decide each of its cases again. Memory is bounded by one segment.
import { Authority } from './authority.js';
import { fromUtf8, NEWLINE, parseUtf8, toHex } from './bytes.js';
import { ForewritError } from './errors.js';
import type { LogFault } from './faults.js';
import type { Floors, KnownHead, Receipt } from './formats.js';
import { judgeLog } from './log-verdict.js';
import { linesOf, split, startsWith } from './replay-lines.js';
import { type Decided, isTorn, SegmentDecisions } from './replay-segment.js';
import { type Chunks, type Scanned, scanFile } from './scan.js';
import { readClaims } from './signatures.js';
import type { Trust } from './trust.js';

const HEADER_START = '{"@format":';
const SEAL_START = '{"@seal":';
const DEFAULT_LIMIT = 100;
/** Each is a core of its own. A log moves on from one release to the next, so few are needed at once. */
const LOADED_RELEASES = 4;

export interface ReplaySource {
  files: Iterable<[name: string, chunks: Chunks]>;
  known: KnownHead[];
  cases(store: string, segment: number): Iterable<[name: string, chunks: Chunks]>;
  release(digest: string): Promise<string | Uint8Array | null | undefined>;
}

export interface ReplaySettings {
  /** How many failures to describe. All are counted. By default 100. */
  limit?: number | undefined;
  /** Gets the lines of each case that replayed the same. */
  onSame?: ((authority: Authority, receipt: Uint8Array, kept: Uint8Array) => unknown) | undefined;
}

export interface ReplayFailure {
  /** `differs`: the case gives another receipt. `forged`: its approval's signature is wrong. `altered`: it was changed. */
  kind: 'differs' | 'forged' | 'altered';
  /** Where the receipt is. */
  file: string;
  line: number;
  case: { file: string; line: number };
  recorded: Receipt;
  /** The line that the case gives, for `differs`. */
  recomputed?: string | undefined;
}

export interface ReplayReport {
  /** The log verifies, and every case that is there gave its receipt again. */
  ok: boolean;
  /** Nothing from a fault on was replayed. */
  fault: LogFault | null;
  /** Whether the log was shown to reach a known head. */
  complete: boolean;
  /** The sum of the next five. */
  decisions: number;
  same: number;
  different: number;
  altered: number;
  /** Their cases are not there, as after retention. That is no failure. */
  missing: number;
  /** Their release is not there. */
  unreplayed: number;
  /** Lines that no receipt names: what failed commits and crashes leave, and altered cases. */
  strays: number;
  failures: ReplayFailure[];
  releases: { digest: string; floors: Floors; expires: number }[];
  missingReleases: string[];
}

const noCounts = () => ({ decisions: 0, same: 0, different: 0, altered: 0, missing: 0, unreplayed: 0, strays: 0 });

type Counts = ReturnType<typeof noCounts>;

/** Plain data, so that it can come from another thread. Its releases are those that no earlier file named. */
export interface ReplayedFile extends Pick<ReplayReport, 'failures' | 'releases' | 'missingReleases'> {
  scanned: Scanned;
  counts: Counts;
}

/** A line among the cases, and what the core said of it. */
interface Candidate {
  bytes: Uint8Array;
  line: number;
  decided: Decided | undefined;
  /** As the core's `replay` answers; `x` for a forged approval, and `-` if there was no release to ask. */
  mark: string;
  recomputed: string | undefined;
  authority: Authority | undefined;
}

export class Replay {
  // Of the file that is being replayed.
  #counts = noCounts();
  #failures: ReplayFailure[] = [];
  /** How many more failures to describe. */
  #room: number;
  readonly #loaded = new Map<string, Authority>();
  readonly #releases = new Map<string, ReplayReport['releases'][number]>();
  readonly #missingReleases = new Set<string>();
  #input = new Uint8Array();

  constructor(
    private readonly trust: Trust,
    private readonly source: ReplaySource,
    private readonly settings: ReplaySettings = {},
  ) {
    this.#room = settings.limit ?? DEFAULT_LIMIT;
  }

  async run(): Promise<ReplayReport> {
    const files: ReplayedFile[] = [];
    for (const [name, chunks] of this.source.files) {
      files.push(await this.replayFile(name, chunks));
      if (files.at(-1)?.scanned.fault) break;
    }
    return this.report(files);
  }

  report(files: ReplayedFile[]): ReplayReport {
    const { fault, complete } = judgeLog(
      this.trust,
      files.map(({ scanned }) => scanned),
      this.source.known,
    );
    const counts = noCounts();
    for (const file of files)
      for (const name of Object.keys(counts) as (keyof Counts)[]) counts[name] += file.counts[name];
    const { different, altered, unreplayed } = counts;
    const releases = new Map(files.flatMap((file) => file.releases).map((release) => [release.digest, release]));
    return {
      ok: !fault && different + altered + unreplayed === 0,
      fault,
      complete,
      ...counts,
      failures: files.flatMap(({ failures }) => failures).slice(0, this.settings.limit ?? DEFAULT_LIMIT),
      releases: [...releases.values()],
      missingReleases: [...new Set(files.flatMap(({ missingReleases }) => missingReleases))],
    };
  }

  /** One file at a time, in the log's order. Lines arrive only once a checked signature covers them. */
  async replayFile(name: string, chunks: Chunks): Promise<ReplayedFile> {
    this.#counts = noCounts();
    this.#failures = [];
    const [releasesBefore, missingBefore] = [this.#releases.size, this.#missingReleases.size];
    let segment: SegmentDecisions | undefined;
    let line = 0;
    const onVerified = async (lines: Uint8Array): Promise<void> => {
      for (const bytes of split(lines)) {
        line++;
        if (startsWith(bytes, HEADER_START)) {
          if (segment) await this.#replaySegment(segment);
          segment = new SegmentDecisions(name, parseUtf8(bytes));
        } else if (!startsWith(bytes, SEAL_START)) segment?.addReceipt(bytes, line);
      }
    };
    const scanned = await scanFile(this.trust, name, chunks, { quick: true, known: this.source.known, onVerified });
    if (segment) await this.#replaySegment(segment);
    return {
      scanned,
      counts: this.#counts,
      failures: this.#failures,
      releases: [...this.#releases.values()].slice(releasesBefore),
      missingReleases: [...this.#missingReleases].slice(missingBefore),
    };
  }

  async #replaySegment(segment: SegmentDecisions): Promise<void> {
    for (const [name, chunks] of this.source.cases(segment.start.store, segment.start.segment))
      await this.#replayCases(segment, name, chunks);
    const counts = this.#counts;
    counts.decisions += segment.all.length;
    for (const decided of segment.all) {
      if (decided.standing === 'replayed') continue;
      if (decided.standing === 'no-release') counts.unreplayed++;
      else if (decided.impostor) this.#fail('altered', segment, decided, decided.impostor);
      else counts.missing++;
    }
  }

  async #replayCases(segment: SegmentDecisions, file: string, chunks: Chunks): Promise<void> {
    let count = 0;
    let previous: Decided | undefined;
    for await (const lines of linesOf(chunks)) {
      const candidates = lines.map((whole): Candidate => {
        // A block that was never written reads as zeros, and takes the line end before the next case with it.
        const bytes = whole.includes(0) && whole.at(-1) !== 0 ? whole.subarray(whole.lastIndexOf(0) + 1) : whole;
        const decided = segment.namedBy(bytes);
        return { bytes, line: ++count, decided, mark: '?', recomputed: undefined, authority: undefined };
      });
      await this.#ask(candidates);
      for (const { bytes, line, decided, mark, recomputed, authority } of candidates) {
        if (!decided || mark === '?') {
          const text = fromUtf8(bytes);
          if (text === '') continue;
          this.#counts.strays++;
          if (isTorn(text)) continue;
          const claimed = decided?.standing === 'unmatched' ? decided : undefined;
          for (const other of [claimed, segment.following(previous, text)])
            if (other && !this.#isReplacedBy(bytes, other)) other.impostor ??= { file, line };
          continue;
        }
        previous = decided;
        if (decided.standing !== 'unmatched') continue;
        decided.standing = authority ? 'replayed' : 'no-release';
        if (!authority) continue;
        if (mark !== '=') this.#fail(mark === '!' ? 'differs' : 'forged', segment, decided, { file, line }, recomputed);
        else {
          this.#counts.same++;
          if (this.settings.onSame) await this.settings.onSame(authority, decided.bytes, bytes);
        }
      }
    }
  }

  /** The case of an allow that could not be recorded rightly bears the number of the denial that took its place. */
  #isReplacedBy(stray: Uint8Array, { bytes }: Decided): boolean {
    return parseUtf8<Receipt>(bytes).original === toHex(this.trust.core.run('sha256', stray)[0]);
  }

  /** One call of the core for each release among them. */
  async #ask(candidates: Candidate[]): Promise<void> {
    for (let rest = candidates.filter(({ decided }) => decided); rest.length > 0;) {
      const digest = rest[0]?.decided?.authority as string;
      const group = rest.filter(({ decided }) => decided?.authority === digest);
      rest = group.length === rest.length ? [] : rest.filter(({ decided }) => decided?.authority !== digest);
      const authority = await this.#authority(digest);
      if (!authority) {
        for (const candidate of group) candidate.mark = '-';
        continue;
      }
      const [markBytes, claims, lines] = authority.core.run('replay', this.#pairsOf(group));
      const marks = fromUtf8(markBytes);
      const recomputed = fromUtf8(lines).split('\n').reverse();
      for (const [index, candidate] of group.entries()) {
        candidate.authority = authority;
        candidate.mark = marks.charAt(index);
        if (candidate.mark === '!') candidate.recomputed = recomputed.pop();
      }
      const checks = readClaims(claims).map(async (claim) => {
        const candidate = group[claim.tag] as Candidate;
        if (candidate.mark === '=' && !(await this.trust.platform.check(claim))) candidate.mark = 'x';
      });
      await Promise.all(checks);
    }
  }

  #pairsOf(group: Candidate[]): Uint8Array {
    const lines: Uint8Array[] = [];
    for (const { decided, bytes } of group) lines.push((decided as Decided).bytes, bytes);
    const size = lines.reduce((sum, line) => sum + line.length + 1, 0);
    if (this.#input.length < size) this.#input = new Uint8Array(2 * size);
    let at = 0;
    for (const line of lines) {
      this.#input.set(line, at);
      at += line.length;
      this.#input[at++] = NEWLINE;
    }
    return this.#input.subarray(0, size);
  }

  /** A signed receipt names the digest, and the digest says whether the file is the right one. */
  async #authority(digest: string): Promise<Authority | undefined> {
    if (this.#loaded.has(digest) || this.#missingReleases.has(digest)) return this.#loaded.get(digest);
    const file = await this.source.release(digest);
    const authority = file ? await Authority.load(this.trust.platform, file).catch(ignoreRefusal) : undefined;
    if (authority?.digest !== digest) return void this.#missingReleases.add(digest);
    if (this.#loaded.size >= LOADED_RELEASES) this.#loaded.delete(this.#loaded.keys().next().value as string);
    this.#loaded.set(digest, authority);
    this.#releases.set(authority.digest, {
      digest: authority.digest,
      floors: authority.floors,
      expires: authority.expires,
    });
    return authority;
  }

  #fail(
    kind: ReplayFailure['kind'],
    { file }: SegmentDecisions,
    { bytes, line }: Decided,
    place: ReplayFailure['case'],
    recomputed?: string,
  ): void {
    this.#counts[kind === 'altered' ? 'altered' : 'different']++;
    if (this.#room-- <= 0) return;
    this.#failures.push({ kind, file, line, case: place, recorded: parseUtf8(bytes), recomputed });
  }
}

function ignoreRefusal(error: unknown): undefined {
  if (!(error instanceof ForewritError)) throw error;
}
