import { ForewritError } from '../../portable/errors.js';
import type { Blobs } from '../ports.js';

/** For a value that state will name, or whose original is about to go. An acknowledgment proves nothing. */
export async function putChecked(store: Blobs, name: string, bytes: Uint8Array): Promise<void> {
  await store.put(name, bytes);
  const stored = await store.get(name);
  if (stored instanceof Uint8Array && Buffer.compare(stored, bytes) === 0) return;
  throw new ForewritError('BLOB-NOT-WRITTEN', `${name} does not hold what was written to it`);
}
