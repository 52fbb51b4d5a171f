// In a fleet a release may be activated by another replica, and so reach this one only through the database.
import { Authority } from '../../portable/authority.js';
import { parseUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import type { ReleaseFile, TrustFile } from '../../portable/formats.js';
import { releaseName } from '../evidence/releases.js';
import type { Layout } from '../layout.js';
import { nodePlatform } from '../platform.js';
import type { Blobs, Providers } from '../ports.js';
import { realDisk } from '../providers/real-disk.js';

const RELEASE_NAME = /^[0-9a-f]{64}\.json$/;

/**
 * Any gate can store a release, so one whose root is not the project's is refused.
 * One that is loaded is copied to the history, without which this replica's decisions could not be replayed.
 */
export function withReleaseCopies(providers: Providers, layout: Layout): Providers {
  const { artifacts, history } = providers;

  async function copy(name: string, bytes: Uint8Array): Promise<void> {
    if ((await history.list()).some((kept) => kept.name === name)) return;
    if (name === releaseName((await Authority.load(nodePlatform(), bytes)).digest)) await history.put(name, bytes);
  }

  const checked = (blobs: Blobs, copies: boolean): Blobs => ({
    async get(name) {
      const bytes = await blobs.get(name);
      if (!bytes || !RELEASE_NAME.test(name)) return bytes;
      requireOwnRoot(layout, parseUtf8<ReleaseFile>(bytes).trust);
      // A copy that cannot be made must not keep a revocation from this gate. The next start tries again.
      if (copies) await copy(name, bytes).catch(() => {});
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
