// In a fleet a release may be activated by another replica, and so reach this one only through the database.
import { Authority } from '../../portable/authority.js';
import { fromUtf8, parseUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import type { ReleaseFile, TrustFile } from '../../portable/formats.js';
import type { Layout } from '../layout.js';
import { nodePlatform } from '../platform.js';
import type { Blobs, Providers } from '../ports.js';
import { realDisk } from '../providers/real-disk.js';
import { findRegistration } from './registry.js';
import type { Seat } from './seat.js';

const RELEASE_NAME = /^([0-9a-f]{64})\.json$/;

/**
 * Any gate can store a release, so one whose root is not the project's is refused.
 * The active one is copied to the project, whose log cannot be verified or replayed without it.
 */
export function withReleaseCopies(providers: Providers, seat: Seat, layout: Layout): Providers {
  const { artifacts, history } = providers;

  async function copy(name: string, bytes: Uint8Array, trust: TrustFile): Promise<void> {
    const published = realDisk.read(layout.trust);
    // With no trust file there was no root to check this release against.
    if (!published) return;
    const isPublished = fromUtf8(published).includes(trust.authorizations.at(-1)?.signature as string);
    const isKept = (await history.list()).some((kept) => kept.name === name);
    if (isPublished && isKept) return;
    const { digest, trustFile } = await Authority.load(nodePlatform(), bytes);
    if (digest !== RELEASE_NAME.exec(name)?.[1]) return;
    if (!isKept) await history.put(name, bytes);
    if (digest === (await findRegistration(seat.sql, seat.deployment))?.authority)
      await providers.publishTrust(trustFile);
  }

  const checked = (blobs: Blobs, copies: boolean): Blobs => ({
    async get(name) {
      const bytes = await blobs.get(name);
      if (!bytes || !RELEASE_NAME.test(name)) return bytes;
      const { trust } = parseUtf8<ReleaseFile>(bytes);
      requireOwnRoot(layout, trust);
      // A copy that cannot be made must not keep a revocation from this gate. The next start tries again.
      if (copies) await copy(name, bytes, trust).catch(() => {});
      return bytes;
    },
    put: (name, bytes) => blobs.put(name, bytes),
    list: () => blobs.list(),
    remove: (name) => blobs.remove(name),
  });
  return { ...providers, artifacts: checked(artifacts, true), history: checked(history, false) };
}

function requireOwnRoot(layout: Layout, { root }: TrustFile): void {
  const published = realDisk.read(layout.trust);
  if (!published || parseUtf8<TrustFile>(published).root === root) return;
  throw new ForewritError('ROOT-MISMATCH', `the database holds a release under another root than ${layout.trust}`);
}
