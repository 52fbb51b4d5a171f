// Activation flushes a release first, and then moves all of its floors at once, with the commit that announces it.
import { Authority } from '../../portable/authority.js';
import { parseUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import type { Grant, SealedHead } from '../../portable/formats.js';
import type { StreamState } from '../ports.js';
import { announcements } from './announcements.js';
import { Commit, signsReceipts } from './commit.js';
import type { Coordinator } from './coordinator.js';
import { formerHeads, furthestOf } from './former-heads.js';
import { storeRelease } from './releases.js';
import { sealedHeads } from './state.js';

/** Gives the text of a release. It runs under the lock, so `heads` is exactly how far every log has come. */
export type ReleaseMaker = (current: Authority, heads: SealedHead[]) => Promise<string>;

/** Call it under the lock of a healthy stream. */
export async function activate(coordinator: Coordinator, make: ReleaseMaker): Promise<Authority> {
  const before = coordinator.authority;
  const next = await prepareActivation(coordinator, before, make, coordinator.snapshot.state.stream);
  const moment = coordinator.moment();
  const { notes, change } = announcements(next, coordinator.snapshot.state.stream, moment.clock, before);
  if (notes.length > 0) {
    const commit = new Commit(coordinator, 'primary', moment, next);
    await commit.write(commit.stamp(notes), { ...change, retiring: false });
  }
  await coordinator.publishTrust(next, true);
  return next;
}

/** Everything short of the commit. A release that is refused changes nothing. */
export async function prepareActivation(
  coordinator: Coordinator,
  before: Authority,
  make: ReleaseMaker,
  stream: StreamState,
): Promise<Authority> {
  const { providers, deadline, surroundings } = coordinator;
  const others = (await deadline.within('protected state', providers.state.streams())).filter(
    ({ id }) => id !== stream.id,
  );
  const former = await deadline.within('artifact store', formerHeads(providers));
  const heads = furthestOf([...former, ...[...others, stream].flatMap(sealedHeads)]);
  const next = await Authority.load(surroundings.platform, await make(before, heads), before);
  before.requireSuccessor(next);
  if (next.expires <= coordinator.now()) {
    throw new ForewritError(
      'AUTHORITY-EXPIRED',
      'part of this release has expired. Run `forewrit rotate --renew`, or publish it again',
    );
  }
  if (!coordinator.signer(next, signsReceipts)) {
    throw new ForewritError(
      'KEY-MISSING',
      'under this release this machine would have no receipt key. Use `forewrit rotate receipt` to replace one',
    );
  }
  const retired = next.trustFile.authorizations
    .slice(before.trustFile.authorizations.length)
    .flatMap(({ body }) => body.payload.retired);
  const sealer = sealerOf(coordinator, before)?.key;
  for (const { key, heads: recorded } of retired) {
    const isRecorded = (head: SealedHead): boolean =>
      head.size === 0 || recorded.some(({ seal }) => seal === head.seal);
    if (key !== sealer || sealedHeads(stream).every(isRecorded)) continue;
    throw new ForewritError(
      'RETIRED-TOO-EARLY',
      "this release retires this machine's receipt key before the end of its log. Run `forewrit rotate receipt` here",
    );
  }
  if (retired.length > 0) await coordinator.advanceStream({ retiring: true });
  await deadline.within('artifact store', storeRelease(providers, next));
  return next;
}

/** The grant under which this stream is sealed, even if its private key has been lost. */
export function sealerOf(coordinator: Coordinator, authority: Authority): Grant | undefined {
  const { sealLine } = coordinator.followers.primary.cursor;
  const key = coordinator.signer(authority, signsReceipts)?.publicKey;
  const name = sealLine.length > 0 ? parseUtf8<{ signer: string }>(sealLine).signer : undefined;
  return authority.grants.find((grant) =>
    key === undefined ? grant.name === name && signsReceipts(grant) : grant.key === key,
  );
}
