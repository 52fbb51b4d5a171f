// Where the streams that were given up ended. Retiring a key must record these too, or their seals would stop verifying.
import { parseUtf8, toUtf8 } from '../../portable/bytes.js';
import type { SealedHead } from '../../portable/formats.js';
import type { Providers } from '../ports.js';

const FORMAT = 'forewrit-former-stream/1';
const PREFIX = 'former-';

export function storeFormerHeads({ artifacts }: Providers, stream: string, heads: SealedHead[]): Promise<void> {
  return artifacts.put(`${PREFIX}${stream}.json`, toUtf8(JSON.stringify({ '@format': FORMAT, heads })));
}

export async function formerHeads({ artifacts }: Providers): Promise<SealedHead[]> {
  const heads: SealedHead[] = [];
  for (const { name } of await artifacts.list()) {
    const bytes = name.startsWith(PREFIX) && (await artifacts.get(name));
    if (bytes) heads.push(...parseUtf8<{ heads: SealedHead[] }>(bytes).heads);
  }
  return heads;
}

/** One head for each store that holds anything. */
export function furthestOf(heads: SealedHead[]): SealedHead[] {
  const bySize = heads.filter(({ size }) => size > 0).sort((left, right) => left.size - right.size);
  return [...new Map(bySize.map((head) => [head.store, head])).values()];
}
