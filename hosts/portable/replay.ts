// Replay for any host. It calls no signer, store or handler, and nothing that it gives can permit a call.
import { toUtf8 } from './bytes.js';
import { ForewritError } from './errors.js';
import { FLOOR_KINDS, type Floors, type KnownHead } from './formats.js';
import { Replay, type ReplayReport } from './replay-log.js';
import type { Chunks } from './scan.js';
import type { Platform } from './trust.js';
import { openTrust, type TrustOptions } from './verify-log.js';

export type { ReplayFailure, ReplayReport } from './replay-log.js';

const CASE_FILE = /([0-9a-f]{16})-(primary|fallback)-(\d+)-[^/\\]*$/;
const RELEASE_FILE = /([0-9a-f]{64})(\.json)?$/;

/** Each kind of file is given by name. A name may have folders before it. */
export interface ReplayOptions extends TrustOptions {
  /** The segments, from `.forewrit/log` and `.forewrit/fallback`. */
  files: Record<string, string | Chunks>;
  /** From `.forewrit/cases`. The name says which segment a file belongs to. */
  cases: Record<string, string | Chunks>;
  /** From `.forewrit/artifacts`. The name is the release's digest. */
  releases: Record<string, string | Uint8Array>;
  /** Heads that the log must reach to be complete. */
  known?: KnownHead[] | undefined;
  /** How many failures to describe. All are counted. By default 100. */
  limit?: number | undefined;
}

export async function replayOn(platform: Platform, options: ReplayOptions): Promise<ReplayReport> {
  const { known = [], limit } = options;
  if (!options.files || !options.cases || !options.releases)
    throw new ForewritError('OPTION-INVALID', 'replay needs files, cases and releases, each as { name: content }');
  const cases = new Map<string, [string, Chunks][]>();
  for (const file of asChunks(options.cases)) {
    const [, stream, kind, segment] = CASE_FILE.exec(file[0]) ?? [];
    if (!stream)
      throw new ForewritError(
        'OPTION-INVALID',
        `${file[0]} is not the name that a gate gave a file of cases. Keep that`,
      );
    const key = `${stream}/${kind} ${Number(segment)}`;
    cases.set(key, [...(cases.get(key) ?? []), file]);
  }
  const releases = new Map(
    Object.entries(options.releases).map(([name, file]) => [RELEASE_FILE.exec(name)?.[1], file]),
  );
  const source = {
    files: asChunks(options.files),
    known,
    cases: (store: string, segment: number) => cases.get(`${store} ${segment}`) ?? [],
    release: async (digest: string) => releases.get(digest),
  };
  return new Replay(await openTrust(platform, options), source, { limit }).run();
}

const asChunks = (files: Record<string, string | Chunks>): [string, Chunks][] =>
  Object.entries(files).map(([name, content]) => [name, typeof content === 'string' ? toUtf8(content) : content]);

export interface Eligibility {
  /** Whether this is the authority that the snapshot holds, unexpired at the snapshot's time. */
  eligible: boolean;
  expired: boolean;
  /** `forked` is another digest at the same generation. `unknown` is a floor that one side lacks. */
  mismatches: { kind: keyof Floors; standing: 'superseded' | 'ahead' | 'forked' | 'unknown' }[];
}

/** Compares a past release with protected state as it is given. It reads no clock, and it permits nothing. */
export function currentEligibility(
  release: Floors | { floors: Floors; expires?: number },
  snapshot: { floors: Floors; time?: { highest: number } },
): Eligibility {
  const { floors, expires = Number.POSITIVE_INFINITY } = 'floors' in release ? release : { floors: release };
  const mismatches = FLOOR_KINDS.flatMap((kind): Eligibility['mismatches'] => {
    const [past, now] = [floors?.[kind], snapshot?.floors?.[kind]];
    const lead = past?.generation - now?.generation;
    if (!Number.isInteger(lead) || typeof past.digest !== 'string') return [{ kind, standing: 'unknown' }];
    if (lead !== 0) return [{ kind, standing: lead < 0 ? 'superseded' : 'ahead' }];
    return past.digest === now.digest ? [] : [{ kind, standing: 'forked' }];
  });
  const expired = (snapshot?.time?.highest ?? 0) >= expires;
  return { eligible: mismatches.length === 0 && !expired, expired, mismatches };
}
