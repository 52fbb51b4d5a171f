// After protected state was lost: stands up blocked state from the project's files, for an attended recovery to leave.
import { Cause } from '../../../core/codes.js';
import { Authority } from '../../portable/authority.js';
import { ForewritError } from '../../portable/errors.js';
import { scanFile } from '../../portable/scan.js';
import type { Deployment } from '../deployment.js';
import { endOfCommits } from '../evidence/excess.js';
import { storeFormerHeads } from '../evidence/former-heads.js';
import { storeRelease } from '../evidence/releases.js';
import { newStream, sealedHeads } from '../evidence/state.js';
import { LOG_KINDS, type StreamState } from '../ports.js';
import { parseSegmentName } from '../providers/file-log.js';
import { realDisk } from '../providers/real-disk.js';

export interface Remains {
  /** The newest release that the project holds. */
  authority: Authority;
  /** As far as each stream's files verify, oldest stream first. */
  streams: StreamState[];
}

export function streamsInFiles({ layout }: Pick<Deployment, 'layout'>): string[] {
  const names = LOG_KINDS.flatMap((kind) => realDisk.list(layout[kind]).map(({ name }) => name));
  return [...new Set(names.flatMap((name) => parseSegmentName(name)?.stream ?? []))].sort();
}

/** It writes nothing. */
export async function surveyRemains(deployment: Deployment): Promise<Remains> {
  const authority = await newestRelease(deployment);
  const streams = streamsInFiles(deployment).map(newStream);
  if (streams.length === 0) {
    const advice = 'To serve it here, run `forewrit init --join .forewrit/trust.json`';
    throw new ForewritError(
      'STATE-MISSING',
      `this machine has neither protected state nor a log of the deployment. ${advice}`,
    );
  }
  for (const stream of streams) {
    for (const kind of LOG_KINDS) {
      const log = deployment.providers.log(stream.id, kind);
      for (const { number: segment, size } of await log.segments()) {
        const bytes = (await log.read(segment, 0, size)) ?? new Uint8Array();
        const offset = endOfCommits(bytes);
        const { runs, fault } = await scanFile(authority, '', bytes.subarray(0, offset), { quick: true });
        const end = runs.at(-1)?.end;
        if (end && !fault) stream[kind] = { size: end.size, seal: end.seal, segment, offset };
      }
    }
  }
  return { authority, streams };
}

/** The latch is set before the state exists, so that no crash leaves state that would allow work. */
export async function rebuildState(
  { providers, layout, clock }: Deployment,
  { authority, streams }: Remains,
): Promise<void> {
  await realDisk.makeFolder(layout.state);
  await storeRelease(providers, authority);
  for (const stream of streams) await storeFormerHeads(providers, stream.id, sealedHeads(stream));
  await providers.latch.set(Cause.STATE_MISSING, 0);
  const stream: StreamState = { ...(streams.at(-1) as StreamState), mode: 'recovery-only' };
  await providers.state.create({
    authority: authority.digest,
    floors: authority.floors,
    time: { epoch: 0, highest: Math.floor(clock.now()) },
    stream,
  });
}

/** A release whose activation failed is stored too, and the next one then forks from it. That one was signed later. */
function isLater(candidate: Authority, newest: Authority): boolean {
  const signedAt = ({ release }: Authority): number =>
    Math.max(...[release.revocation, ...release.trust.authorizations].map(({ body }) => body.issued));
  return newest.precedes(candidate) || (!candidate.precedes(newest) && signedAt(candidate) > signedAt(newest));
}

async function newestRelease({ providers, platform, layout }: Deployment): Promise<Authority> {
  let newest: Authority | undefined;
  for (const store of [providers.history, providers.artifacts]) {
    for (const { name } of await store.list()) {
      const authority = await Authority.load(platform, (await store.get(name)) ?? '').catch(() => undefined);
      if (authority?.summary.deployment === layout.deployment && (!newest || isLater(authority, newest)))
        newest = authority;
    }
  }
  if (newest) return newest;
  const advice = 'Restore it from a backup; or, for a new machine, run `forewrit init --join .forewrit/trust.json`';
  throw new ForewritError(
    'STATE-MISSING',
    `this machine has no protected state, and ${layout.history} holds no signed policy. ${advice}`,
  );
}
