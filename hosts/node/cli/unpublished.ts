import { statSync } from 'node:fs';
import type { Authority } from '../../portable/authority.js';

/** The compiler is loaded only for a file that was saved after the active policy was signed. */
export async function hasUnpublishedEdits(path: string, { release }: Authority): Promise<boolean> {
  if ((statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) <= release.policy.body.issued) return false;
  return (await import('./compare-policy.js')).policyDiffers(path, release);
}
