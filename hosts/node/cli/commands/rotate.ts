import { ForewritError } from '../../../portable/errors.js';
import type { Grant, ReleaseFile, SealedHead } from '../../../portable/formats.js';
import { SERVICES, type Service } from '../../../portable/payloads.js';
import { draftOf, grantFor, signersOf } from '../../admin/issue.js';
import { approverNames, serviceKeyName } from '../../embedded/seats.js';
import { sealerOf } from '../../evidence/activation.js';
import { signsReceipts } from '../../evidence/commit.js';
import { readPublicKey } from '../../keys/key-tools.js';
import { isServiceGrant, keyPath } from '../../keys/keyring.js';
import { realDisk } from '../../providers/real-disk.js';
import { defineCommand, type Invocation } from '../command.js';
import { rootOf } from '../people.js';
import { askNewPassphrase } from '../prompts.js';
import { type Bench, type Change, RELEASE_OPTIONS, release } from '../releasing.js';

const OPTIONS = {
  'public-key': { value: 'KEY', about: 'use this key, from `forewrit keygen`, instead of making one here' },
  add: { value: 'NAME', about: 'authorize one more key' },
  as: { value: 'KIND', about: 'with --add: approver, admin, receipt or recovery' },
  remove: { value: 'NAME', about: 'take a key out of the authorization' },
  renew: { about: 'keep the keys, and sign everything again for another year' },
  ...RELEASE_OPTIONS,
} as const;

type Options = Invocation<typeof OPTIONS>['options'];

export const command = defineCommand({
  usage: ['NAME [--public-key KEY]', '--add NAME --as KIND [--public-key KEY]', '--remove NAME', '--renew'],
  about:
    'Replaces a key: root, or any that `forewrit status` lists. It needs the root key.\nOld logs still verify, and the old key permits nothing new.',
  options: OPTIONS,
  maxPositionals: 1,
  examples: ['forewrit rotate receipt', 'forewrit rotate --add second-approver --as approver --public-key KEY'],
  run: (invocation) =>
    release(invocation, async (bench) => {
      const { options, positionals } = invocation;
      const [name] = positionals;
      if ([name, options.add, options.remove, options.renew].filter(Boolean).length !== 1) {
        throw new ForewritError(
          'USAGE',
          'name one key, or give one of --add, --remove and --renew. See `forewrit rotate --help`',
        );
      }
      const { approvals } = bench.base.release.policy.body.payload;
      const service = approvals && SERVICES.find((candidate) => serviceKeyName(candidate) === name);
      const change = await (service
        ? replaceService(bench, service, options)
        : name === 'root'
          ? replaceRoot(bench, options)
          : changeGrants(bench, name, options));
      invocation.say(change.changes.join('\n'));
      return change;
    }),
});

async function replaceRoot(bench: Bench, options: Options): Promise<Change> {
  const { base, people, issuer } = bench;
  const root = await people.root(base.trustFile);
  const key = await newPublicKey(bench, 'root', false, options);
  const successor = await people.signer([{ name: 'root', key }], 'the new root, which must sign too');
  const trust = await issuer.handOver(base.trustFile, root, successor);
  return {
    changes: [`~ key root: now ${key}. Fingerprints that auditors have kept stay good`],
    sign: async () => ({ ...base.release, trust }),
  };
}

/** The policy names these keys, so the root is not needed. */
async function replaceService(bench: Bench, service: Service, options: Options): Promise<Change> {
  const { base, people, issuer, deployment } = bench;
  const draft = draftOf(base.release);
  const { profiles = {}, keys = {} } = draft.approvals ?? {};
  const name = serviceKeyName(service);
  const publishers = await people.publishers(base.liveGrants);
  const key = await newPublicKey(bench, name, true, options);
  const next = { ...draft, approvals: { profiles, keys: { ...keys, [service]: key } } };
  return {
    changes: [`~ key ${name}: now ${key}. If forewrit.yaml names it under approval-keys, change it there too`],
    sign: () => issuer.release(base.trustFile, publishers, next, base.release.revocation.body.payload, base.release),
    async afterActivation() {
      const old = keys[service];
      if (old && old !== key) await realDisk.remove(keyPath(deployment.layout.keys, { name, key: old }));
    },
  };
}

async function changeGrants(bench: Bench, replaced: string | undefined, options: Options): Promise<Change> {
  const { base, people, issuer, deployment } = bench;
  const leavingName = replaced ?? options.remove;
  const leaving = leavingName === undefined ? undefined : findLeaving(bench, leavingName);
  const root = await people.root(base.trustFile);
  const joining = replaced
    ? (leaving as Grant)
    : options.add === undefined
      ? undefined
      : draftGrant(base.grants, options.add, options.as);
  const joined = joining && {
    ...joining,
    key: await newPublicKey(bench, joining.name, isServiceGrant(joining), options),
  };
  const grants = [...base.grants.filter((grant) => grant !== leaving), ...(joined ? [joined] : [])];
  // The control documents hold the keys of the approvers that a profile names.
  const inProfiles = approverNames(base.release.policy.body.payload.approvals);
  const mustSignAgain =
    inProfiles.some((name) => name === leaving?.name || name === joined?.name) ||
    options.renew ||
    base.expires <= Date.now() ||
    (leaving && signersOf(base.release).includes(leaving.key));
  const { keys: revokedKeys } = base.release.revocation.body.payload;
  const publishers = mustSignAgain
    ? await people.publishers(grants.filter(({ key }) => !revokedKeys.includes(key)))
    : undefined;
  const sign = async (heads: SealedHead[]): Promise<ReleaseFile> => {
    const trust = await issuer.reauthorize(base.trustFile, root, grants, heads);
    if (!publishers) return { ...base.release, trust };
    return issuer.release(trust, publishers, draftOf(base.release), base.release.revocation.body.payload, base.release);
  };
  const afterActivation = async (): Promise<void> => {
    if (leaving && isServiceGrant(leaving)) await realDisk.remove(keyPath(deployment.layout.keys, leaving));
  };
  const described = joined
    ? `${leaving ? '~' : '+'} key ${joined.name}: now ${joined.key}`
    : leaving && `- key ${leaving.name}`;
  return { changes: [described ?? '~ the authorization and the policy last another year'], sign, afterActivation };
}

function findLeaving({ base, coordinator, deployment, people }: Bench, name: string): Grant {
  const grant = base.grants.find((candidate) => candidate.name === name);
  if (!grant)
    throw new ForewritError(
      'NOT-FOUND',
      `there is no key ${JSON.stringify(name)}. There are: root, ${base.grants.map((known) => known.name).join(', ')}`,
    );
  // Retiring records how far the key's logs have come, and only the machine that holds them knows that.
  const knowsItsLogs =
    coordinator && (deployment.replica || people.has(grant) || sealerOf(coordinator, base) === grant);
  if (signsReceipts(grant) && !knowsItsLogs) {
    const advice = `Run this on that server, without --out. Until then, \`forewrit revoke key ${name}\` stops gates from using it`;
    throw new ForewritError('KEY-ELSEWHERE', `a receipt key can be retired only where its log is. ${advice}`);
  }
  return grant;
}

function draftGrant(grants: Grant[], name: string, kind: string | undefined): Grant {
  if (kind === undefined || !Object.hasOwn(grantFor, kind))
    throw new ForewritError('USAGE', '--add needs --as approver, admin, receipt or recovery');
  if (!/^[A-Za-z0-9_][A-Za-z0-9._@+-]{0,127}$/.test(name))
    throw new ForewritError('USAGE', "a key's name may hold only letters, digits and . _ @ + -");
  if (name === 'root' || grants.some((grant) => grant.name === name)) {
    throw new ForewritError(
      'KEY-EXISTS',
      `there is a key ${name} already. To replace it, run \`forewrit rotate ${name}\``,
    );
  }
  return grantFor[kind as keyof typeof grantFor](name, '');
}

/** A person's new key has a passphrase unless the root has none. */
async function newPublicKey(
  { base, people }: Bench,
  name: string,
  isService: boolean,
  options: Options,
): Promise<string> {
  if (options['public-key'] !== undefined) return readPublicKey(options['public-key']);
  const isBare = isService || people.isBare(rootOf(base.trustFile));
  return (await people.make(name, isBare ? undefined : await askNewPassphrase(`the new ${name} key`))).publicKey;
}
