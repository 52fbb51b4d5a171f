import type { Authority } from '../../../portable/authority.js';
import { counted } from '../../../portable/counted.js';
import { ForewritError } from '../../../portable/errors.js';
import { RELEASED_KINDS } from '../../../portable/formats.js';
import { currentAuthorization } from '../../admin/issue.js';
import type { Deployment } from '../../deployment.js';
import { parseDuration } from '../../duration.js';
import { describeHealth } from '../../evidence/health.js';
import { Waiting } from '../../gate/waiting.js';
import { isServiceGrant } from '../../keys/keyring.js';
import { requireOwnTrust } from '../../published-trust.js';
import { obstacleToCases } from '../case-folder.js';
import { defineCommand } from '../command.js';
import { describeApprovals } from '../enrolment.js';
import { People, rootOf } from '../people.js';
import { hasUnpublishedEdits } from '../unpublished.js';
import { columns } from '../visible.js';
import { withCoordinator } from '../with-deployment.js';

const MAX_LISTED = 12;

export const command = defineCommand({
  usage: ['[--expires-within DURATION]'],
  about: 'Says whether calls can run, and if not, why and which command comes next. It exits with 1 if they cannot.',
  options: {
    'expires-within': { value: 'DURATION', about: 'also exit with 1 if a lease or a signed artifact ends that soon' },
  },
  maxPositionals: 0,
  examples: ['forewrit status', 'forewrit status --expires-within 14d'],
  run: ({ dir, options }) =>
    withCoordinator(dir, async (coordinator, deployment) => {
      const { layout, providers, replica, agent } = deployment;
      const window = options['expires-within'] === undefined ? undefined : parseDuration(options['expires-within']);
      if (options['expires-within'] !== undefined && window === undefined)
        throw new ForewritError('USAGE', '--expires-within takes a duration such as 14d');
      const health = await coordinator.locked(async () => {
        const writesCaseFiles = coordinator.isHealthy && !replica?.keepsLogs;
        return describeHealth(coordinator, writesCaseFiles ? obstacleToCases(layout.cases, coordinator) : undefined);
      });
      const { authority } = coordinator;
      requireOwnTrust(layout.trust, authority.trustFile);
      const { stream } = coordinator.snapshot.state;
      const now = Date.now();
      const expiries = listExpiries(authority);
      const expiring = window === undefined ? [] : expiries.filter(({ at }) => at <= now + window);
      const waiting = (await new Waiting(providers.waiting, coordinator.deadline).entries()).filter(
        (entry) => !entry.answered && entry.expires > now,
      );
      const keys = listKeys(authority, new People(layout.keys));
      const approvals = describeApprovals(authority, new People(layout.keys));
      const bare = keys.filter((key) => key.bare).map(({ name }) => name);
      const rollback = describeRollback(deployment);
      const ownsSchema = await replica?.ownsSchema();
      const agentKeys = (agent?.signers ?? []).map(({ publicKey, comment }) => ({
        publicKey,
        comment,
        grant: authority.grants.find(({ key }) => key === publicKey)?.name ?? null,
      }));
      const dated = ({ what, at }: Expiry): { what: string; expires: string } => ({
        what,
        expires: new Date(at).toISOString(),
      });
      const isEdited = await hasUnpublishedEdits(layout.policy, authority);
      const json = {
        ...health,
        deployment: layout.deployment,
        fingerprint: authority.summary.fingerprints.at(-1),
        stream: stream.id,
        receipts: stream.primary.size,
        fallbackReceipts: stream.fallback.size,
        recoveries: stream.recovery,
        generation: authority.floors.policy.generation,
        unpublishedEdits: isEdited,
        pending: waiting.length,
        rollbackResistance: rollback.resists,
        sharedRollbackDomain: rollback.isShared,
        postgres: replica
          ? { database: replica.database, replica: replica.name, logs: replica.keepsLogs, ownsSchema }
          : null,
        agentKeys,
        approvals: approvals?.json ?? null,
        devKeys: bare.length > 0,
        keys,
        expiries: expiries.map(dated),
        expiring: expiring.map(dated),
      };
      const rows = [
        [
          'log',
          `${counted(stream.primary.size, 'receipt')}${stream.fallback.size > 0 ? `, and ${stream.fallback.size} in the fallback log` : ''}`,
        ],
        ['policy', `generation ${json.generation}`],
        ['waiting', counted(waiting.length, 'request')],
        ...json.expiries
          .slice(0, MAX_LISTED)
          .map(({ what, expires }, index) => [index === 0 ? 'expires' : '', `${expires.slice(0, 10)}  ${what}`]),
        ['keys', keys.map(({ name, revoked }) => (revoked ? `${name} (revoked)` : name)).join(', ')],
        ...(approvals?.rows ?? []),
        ['root', json.fingerprint as string],
        ...(replica ? [['state', `PostgreSQL at ${replica.database}, as replica ${replica.name}`]] : []),
        ...agentKeys.map(({ publicKey, comment, grant }, index) => [
          index === 0 ? 'ssh agent' : '',
          `${publicKey}  ${grant ?? 'not authorized'}  ${comment}`,
        ]),
        ['rollback', rollback.text],
      ];
      const warnings = [
        ...(isEdited ? ['forewrit.yaml differs from the active policy. To apply it, run `forewrit publish`.'] : []),
        ...(approvals?.warnings ?? []),
        ...(bare.length > 0
          ? [`Development keys: ${bare.join(', ')} have no passphrase, so an agent with a shell could sign with them.`]
          : []),
        ...(ownsSchema
          ? [
              "This URL's role has more rights than a gate needs, so it could move state back. Give gates the role of `forewrit postgres setup --gate-role`.",
            ]
          : []),
        ...json.expiring.map(
          ({ what, expires }) =>
            `Expires at ${expires}: ${what}. Run \`forewrit ${what === 'signer authorization' ? 'rotate --renew' : 'publish'}\`.`,
        ),
      ];
      const text = [health.advice ?? 'Ready: calls can run.', columns(rows, '  '), ...warnings].join('\n');
      return { json, text, exitCode: health.ready && expiring.length === 0 ? 0 : 1 };
    }),
});

/** What one restore can take back together cannot show that it was taken back. */
function describeRollback({ providers, replica }: Deployment) {
  const resists = providers.state.independent ? 'machine' : 'project';
  if (replica?.keepsLogs) {
    const text =
      'log and protected state share one rollback domain, the database: a restore of it is detected only with a checkpoint';
    return { resists, isShared: true, text };
  }
  if (resists === 'machine') return { resists, isShared: false, text: 'a restore of this whole machine is detected' };
  const text =
    'log and protected state share one rollback domain, this machine: a restore of the project folder is detected; a restore of this whole machine is not';
  return { resists, isShared: true, text };
}

interface Expiry {
  what: string;
  at: number;
}

function listExpiries({ release }: Authority): Expiry[] {
  const revoked = new Set(release.revocation.body.payload.leases);
  const leases = Object.entries(release.policy.body.payload.leases).filter(([name]) => !revoked.has(name));
  return [
    ...leases.map(([name, { expires }]) => ({ what: `lease ${name}`, at: expires })),
    { what: 'signed policy', at: Math.min(...RELEASED_KINDS.map((kind) => release[kind].body.expires)) },
    { what: 'signer authorization', at: currentAuthorization(release.trust).body.expires },
  ].sort((left, right) => left.at - right.at);
}

function listKeys({ trustFile, grants, liveGrants }: Authority, people: People) {
  const root = rootOf(trustFile);
  const described = grants.map((grant) => ({
    ...grant,
    revoked: !liveGrants.includes(grant),
    here: people.has(grant),
    bare: !isServiceGrant(grant) && people.isBare(grant),
  }));
  return [
    { ...root, roles: ['root'], revoked: false, here: people.has(root), bare: people.isBare(root) },
    ...described,
  ];
}
