// Adding a server to a deployment. `init --join` pins the trust file here; the first release then makes the state.
import type { Authority } from '../../portable/authority.js';
import { toUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import type { TrustFile } from '../../portable/formats.js';
import { Trust } from '../../portable/trust.js';
import type { Deployment } from '../deployment.js';
import { signsReceipts } from '../evidence/commit.js';
import { requireState } from '../evidence/state.js';
import type { Layout } from '../layout.js';
import { trustText } from '../providers/local.js';
import { realDisk } from '../providers/real-disk.js';
import { install } from './install.js';

const pinPath = (layout: Layout): string => `${layout.state}/joining.json`;

/** Only trust.json is for version control. */
export async function prepareFolders(layout: Layout): Promise<void> {
  await realDisk.makeFolder(layout.state);
  await realDisk.makeFolder(layout.data, true);
  await realDisk.replace(`${layout.data}/.gitignore`, toUtf8('*\n!trust.json\n'), true);
}

export async function startJoining({ layout, providers }: Deployment, trust: Trust): Promise<void> {
  await prepareFolders(layout);
  await realDisk.replace(pinPath(layout), toUtf8(trustText(trust.trustFile)));
  await providers.publishTrust(trust.trustFile);
}

export function requireExtends({ trustFile }: Authority, joinedWith: TrustFile, what: string): void {
  const newest = joinedWith.authorizations.at(-1)?.signature;
  if (trustFile.root === joinedWith.root && trustFile.authorizations.some(({ signature }) => signature === newest))
    return;
  throw new ForewritError(
    'RELEASE-OUT-OF-ORDER',
    `${what} is older than the trust file that this server joined with, or is for another deployment`,
  );
}

export async function finishJoining(deployment: Deployment, first: Authority): Promise<void> {
  const { layout, platform, keyring, clock } = deployment;
  // Without the pin, missing state was lost, and starting afresh would hide that.
  const pinned = realDisk.read(pinPath(layout)) ?? (requireState(null) as never);
  const { trustFile } = await Trust.load(platform, pinned);
  requireExtends(first, trustFile, 'that release');
  if (first.expires <= clock.now())
    throw new ForewritError('AUTHORITY-EXPIRED', 'that release has expired. Publish a new one');
  if (!first.liveGrants.some((grant) => signsReceipts(grant) && keyring(grant))) {
    const advice =
      'Run the `forewrit rotate --add` commands that `init --join` printed, and bring the release that they write';
    throw new ForewritError('KEY-MISSING', `that release does not authorize this server's receipt key. ${advice}`);
  }
  await install(deployment, first);
  await realDisk.remove(pinPath(layout));
}
