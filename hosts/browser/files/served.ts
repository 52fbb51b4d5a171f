import { ForewritError } from '../../portable/errors.js';
import type { Listing } from '../../portable/listing.js';
import type { Evidence } from './evidence.js';

/** `forewrit view` marks the page that it serves. */
export const isServed = (): boolean => document.documentElement.hasAttribute('data-served');

export async function servedEvidence(): Promise<Evidence> {
  const response = await fetch('listing').catch((cause) => {
    throw new ForewritError('VIEW-STOPPED', '`forewrit view` is no longer running. Start it again', { cause });
  });
  if (!response.ok) throw new ForewritError('VIEW-FAILED', await response.text());
  const { trust, segments, known, absent }: Listing = await response.json();
  const trustFile = new Blob([trust]);
  const logs = segments.map(({ name, size }) => {
    const url = new URL(`segment?${new URLSearchParams({ name })}`, location.href).href;
    return { kind: 'log' as const, path: name, size, content: { url } };
  });
  const files = [{ kind: 'trust' as const, path: 'trust.json', size: trustFile.size, content: trustFile }, ...logs];
  return { files, protectedHeads: known, absent };
}
