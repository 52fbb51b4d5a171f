// A whole deployment whose keys are made on the spot and never stored, for trying a policy out.
import { Authority } from '../../portable/authority.js';
import { randomHex } from '../../portable/bytes.js';
import { Core } from '../../portable/core.js';
import type { Grant } from '../../portable/formats.js';
import type { Draft } from '../../portable/payloads.js';
import type { Signer } from '../../portable/signer.js';
import { type Deployment, siteOf } from '../deployment.js';
import { DEFAULT_DEADLINE_MS } from '../evidence/coordinator.js';
import { keySigner } from '../keys/key-signer.js';
import { newKey } from '../keys/key-tools.js';
import { layoutOf } from '../layout.js';
import { nodePlatform } from '../platform.js';
import type { Clock } from '../ports.js';
import type { Disk } from '../providers/disk.js';
import { localProviders } from '../providers/local.js';
import { MemoryDisk } from '../providers/memory-disk.js';
import { nodeTimers } from '../timers.js';
import { install } from './install.js';
import { grantFor, Issuer, NO_REVOCATIONS, releaseText } from './issue.js';

export type Signers = Record<'root' | keyof typeof grantFor, Signer>;

export async function throwawayAuthority(
  draft: Draft,
  now: number,
  approvers: Record<string, Signer> = {},
): Promise<{ authority: Authority; signers: Signers }> {
  const platform = nodePlatform();
  const issuer = new Issuer(new Core(platform.module), now);
  const fresh = (): Signer => keySigner(newKey());
  const signers = { root: fresh(), admin: fresh(), approver: fresh(), receipt: fresh(), recovery: fresh() };
  const grants = (['admin', 'approver', 'receipt', 'recovery'] as const).map((name) =>
    grantFor[name](name, signers[name].publicKey),
  );
  for (const [name, { publicKey }] of Object.entries(approvers)) {
    const taken = grants.findIndex((grant) => grant.name === name);
    if (taken >= 0) grants[taken] = { ...(grants[taken] as Grant), name: `${name}/built-in` };
    grants.push(grantFor.approver(name, publicKey));
  }
  const release = await issuer.release(
    await issuer.found(randomHex(16), signers.root, grants),
    [signers.admin],
    draft,
    NO_REVOCATIONS,
  );
  return { authority: await Authority.reload(platform, releaseText(release)), signers };
}

/** `dir` is only where the policy's relative paths start. With the default disk, nothing is written anywhere. */
export async function throwawayDeployment(
  draft: Draft,
  dir: string,
  clock: Clock = Date,
  disk: Disk = new MemoryDisk(),
  approvers: Record<string, Signer> = {},
): Promise<Deployment & { signers: Signers }> {
  const { authority, signers } = await throwawayAuthority(draft, Math.floor(clock.now()), approvers);
  const layout = layoutOf(dir, authority.summary.deployment);
  const deployment: Deployment = {
    layout,
    site: siteOf(layout),
    providers: localProviders(disk, layout),
    keyring: ({ key }) => [signers.receipt, signers.recovery].find(({ publicKey }) => publicKey === key),
    platform: authority.platform,
    clock,
    timers: nodeTimers,
    deadlineMs: DEFAULT_DEADLINE_MS,
  };
  await install(deployment, authority);
  return { ...deployment, signers };
}
