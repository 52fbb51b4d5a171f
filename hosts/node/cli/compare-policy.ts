import { isDeepStrictEqual } from 'node:util';
import type { ReleaseFile } from '../../portable/formats.js';
import type { Draft } from '../../portable/payloads.js';
import { draftOf } from '../admin/issue.js';
import { readPolicy } from '../policy/compile.js';

/** What a person edits, without what moves with each publishing: relative ends, bundled code and service keys. */
function comparable({ manifest, rules, settings, leases, approvals }: Draft): unknown {
  const terms = Object.entries(leases).map(([name, lease]) => [name, { ...lease, expires: 0 }]);
  return JSON.parse(JSON.stringify([manifest, rules, settings, Object.fromEntries(terms), approvals?.profiles]));
}

/** A file with a mistake differs. */
export function policyDiffers(path: string, release: ReleaseFile): boolean {
  try {
    const saved = readPolicy(path, { now: release.policy.body.issued });
    return !isDeepStrictEqual(comparable(saved), comparable(draftOf(release)));
  } catch {
    return true;
  }
}
