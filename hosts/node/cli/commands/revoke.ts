import { ForewritError } from '../../../portable/errors.js';
import type { Revocations } from '../../admin/issue.js';
import { signsReceipts } from '../../evidence/commit.js';
import { Waiting } from '../../gate/waiting.js';
import { defineCommand } from '../command.js';
import { type Bench, RELEASE_OPTIONS, release } from '../releasing.js';

const LISTS = { lease: 'leases', key: 'keys', override: 'overrides' } as const satisfies Record<
  string,
  keyof Revocations
>;

type Kind = keyof typeof LISTS;

export const command = defineCommand({
  usage: ['lease NAME', 'key NAME', 'override REQUEST_ID'],
  about:
    'Revokes a lease, a key or an approval for good. Running gates follow at their next commit.\nA revoked lease can never be published under that name again. Like any release, this also voids unused approvals.',
  options: RELEASE_OPTIONS,
  maxPositionals: 2,
  examples: ['forewrit revoke lease support', 'forewrit revoke key approver'],
  run: (invocation) =>
    release(invocation, async (bench) => {
      const { base, people, issuer } = bench;
      const { kind, entry, name } = await findTarget(bench, invocation.positionals);
      const before = base.release.revocation.body.payload;
      const revoked = { ...before, [LISTS[kind]]: [...new Set([...before[LISTS[kind]], entry])].sort() };
      const changes = [`- ${kind} ${name}: revoke for good`];
      invocation.say(changes.join('\n'));
      if (base.grants.some((grant) => grant.key === entry && signsReceipts(grant))) {
        invocation.say(
          `Verifiers accept a receipt key until it is retired. Where its log is, run \`forewrit rotate --remove ${name}\` next.`,
        );
      }
      const administrators = base.liveGrants.filter(
        ({ roles, key }) => roles.includes('policy-administrator') && key !== entry,
      );
      if (administrators.length === 0)
        throw new ForewritError('KEY-LAST', `no other key could publish. Replace it with \`forewrit rotate ${name}\``);
      const signer = await people.signer(administrators, 'a policy-administrator');
      return { changes, sign: () => issuer.revoke([signer], base.release, revoked) };
    }),
});

/** The kind may be left out where the name leaves no doubt. */
async function findTarget(
  { base, coordinator }: Bench,
  words: string[],
): Promise<{ kind: Kind; entry: string; name: string }> {
  const name = words.at(-1);
  const kinds = words.length === 2 ? [words[0] as string] : Object.keys(LISTS);
  if (name === undefined || !kinds.every((kind) => Object.hasOwn(LISTS, kind))) {
    throw new ForewritError('USAGE', 'say what to revoke: lease NAME, key NAME or override REQUEST_ID');
  }
  const waiting = coordinator ? await new Waiting(coordinator.providers.waiting, coordinator.deadline).entries() : [];
  const known: Record<Kind, string | undefined> = {
    lease: Object.hasOwn(base.release.policy.body.payload.leases, name) ? name : undefined,
    key: base.grants.find((grant) => grant.name === name || grant.key === name)?.key,
    override: /^[0-9a-f]{32}$/.test(name)
      ? name
      : waiting.find(({ id }) => name.length >= 8 && id.startsWith(name))?.id,
  };
  const [kind, another] = (kinds as Kind[]).filter((candidate) => known[candidate] !== undefined);
  if (another)
    throw new ForewritError(
      'USAGE',
      `${name} is both a ${kind} and a ${another}. Say which: \`forewrit revoke ${kind} ${name}\``,
    );
  if (!kind)
    throw new ForewritError(
      'NOT-FOUND',
      `there is no ${kinds.join(' or ')} ${JSON.stringify(name)}. \`forewrit status\` lists leases and keys`,
    );
  return { kind, entry: known[kind] as string, name };
}
