import { statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Authority } from '../../portable/authority.js';
import type { Draft } from '../../portable/payloads.js';
import { draftOf } from '../admin/issue.js';

/** What a person edits, without what moves with each publishing: relative ends, bundled code and service keys. */
function comparable({ manifest, rules, settings, leases, approvals }: Draft): unknown {
  const terms = Object.entries(leases).map(([name, lease]) => [name, { ...lease, expires: 0 }]);
  return JSON.parse(JSON.stringify([manifest, rules, settings, Object.fromEntries(terms), approvals?.profiles]));
}

/** The compiler is loaded only for a file that was saved after the active policy was signed. */
export async function hasUnpublishedEdits(path: string, { release }: Authority): Promise<boolean> {
  const { issued } = release.policy.body;
  if ((statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) <= issued) return false;
  const { readPolicy } = await import('../policy/compile.js');
  try {
    return !isDeepStrictEqual(comparable(readPolicy(path, { now: issued })), comparable(draftOf(release)));
  } catch {
    return true;
  }
}
