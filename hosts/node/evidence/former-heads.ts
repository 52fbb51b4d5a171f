// Where the streams that were given up ended. Retiring a key must record these too, or their seals would stop verifying.
import { parseUtf8, toUtf8 } from '../../portable/bytes.js';
import type { SealedHead } from '../../portable/formats.js';
import type { Providers } from '../ports.js';
import { putChecked } from './put-checked.js';

const FORMAT = 'forewrit-former-stream/1';
const PREFIX = 'former-';

export function storeFormerHeads({ artifacts }: Providers, stream: string, heads: SealedHead[]): Promise<void> {
  return putChecked(artifacts, `${PREFIX}${stream}.json`, toUtf8(JSON.stringify({ '@format': FORMAT, heads })));
}

export async function formerHeads({ artifacts }: Providers): Promise<SealedHead[]> {
  const heads: SealedHead[] = [];
  for (const { name } of await artifacts.list()) {
    if (!name.startsWith(PREFIX)) continue;
    const bytes = await artifacts.get(name);
    const stored = bytes && parseUtf8<{ '@format': string; heads: SealedHead[] }>(bytes);
    if (stored?.['@format'] !== FORMAT) throw new Error(`${name} cannot be read, or has an unknown format`);
    heads.push(...stored.heads);
  }
  return heads;
}

/** One head for each store that holds anything. */
export function furthestOf(heads: SealedHead[]): SealedHead[] {
  const bySize = heads.filter(({ size }) => size > 0).sort((left, right) => left.size - right.size);
  return [...new Map(bySize.map((head) => [head.store, head])).values()];
}
