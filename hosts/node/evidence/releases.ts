// Releases are stored under their digest, so protected state needs only that to name one.
import { Authority } from '../../portable/authority.js';
import { toUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import type { Platform } from '../../portable/trust.js';
import type { Providers } from '../ports.js';
import { putChecked } from './put-checked.js';

type Stores = Pick<Providers, 'artifacts' | 'history'>;

export const releaseName = (digest: string): string => `${digest}.json`;

export async function storeRelease({ artifacts, history }: Stores, authority: Authority): Promise<void> {
  for (const store of [artifacts, history])
    await putChecked(store, releaseName(authority.digest), toUtf8(authority.text));
}

/** Either copy will do, since the digest says whether it is the right one. */
export async function loadRelease(
  platform: Platform,
  { artifacts, history }: Stores,
  digest: string,
): Promise<Authority> {
  let cause: unknown;
  for (const store of [artifacts, history]) {
    try {
      const bytes = await store.get(releaseName(digest));
      if (bytes === null) continue;
      const authority = await Authority.reload(platform, bytes);
      if (authority.digest === digest) return authority;
    } catch (error) {
      cause = error;
    }
  }
  const why = cause instanceof Error ? ` (${cause.message})` : '';
  const advice = `Restore artifacts/${releaseName(digest)} from a backup, or activate that release again`;
  throw new ForewritError(
    'RELEASE-MISSING',
    `the signed policy that protected state names cannot be read${why}. ${advice}`,
    { cause },
  );
}
