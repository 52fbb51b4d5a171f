// The new authorization that an attended recovery carries where the old one cannot sign or seal its exit.
import { Cause } from '../../../core/codes.js';
import type { Authority } from '../../portable/authority.js';
import { randomHex } from '../../portable/bytes.js';
import { draftOf, grantFor, Issuer, releaseText } from '../admin/issue.js';
import { type ReleaseMaker, sealerOf } from '../evidence/activation.js';
import { signsReceipts } from '../evidence/commit.js';
import type { Coordinator } from '../evidence/coordinator.js';
import type { People } from './people.js';

export function needsRenewal(coordinator: Coordinator, authority: Authority, cause: string): boolean {
  const { clock, highest } = coordinator.moment();
  const now = cause === Cause.CLOCK ? clock : Math.max(clock, highest);
  return cause === Cause.STATE_MISSING || now >= authority.expires || !coordinator.signer(authority, signsReceipts);
}

export async function prepareRenewal(
  coordinator: Coordinator,
  authority: Authority,
  people: People,
): Promise<ReleaseMaker> {
  const root = await people.root(authority.trustFile);
  const publishers = await people.publishers(authority.liveGrants);
  let { grants } = authority;
  if (!coordinator.signer(authority, signsReceipts)) {
    const lost = sealerOf(coordinator, authority);
    const name = lost?.name ?? `receipt-${randomHex(3)}`;
    grants = [
      ...grants.filter((grant) => grant !== lost),
      grantFor.receipt(name, (await people.make(name, undefined)).publicKey),
    ];
  }
  return async ({ core, release, trustFile }, heads) => {
    const issuer = new Issuer(core, coordinator.now());
    const trust = await issuer.reauthorize(trustFile, root, grants, heads);
    return releaseText(
      await issuer.release(trust, publishers, draftOf(release), release.revocation.body.payload, release),
    );
  };
}
