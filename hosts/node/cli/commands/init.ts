import { existsSync, mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { Authority } from '../../../portable/authority.js';
import { randomHex } from '../../../portable/bytes.js';
import { Core } from '../../../portable/core.js';
import { ForewritError } from '../../../portable/errors.js';
import type { Grant } from '../../../portable/formats.js';
import type { Draft } from '../../../portable/payloads.js';
import type { Signer } from '../../../portable/signer.js';
import { install } from '../../admin/install.js';
import { grantFor, Issuer, NO_REVOCATIONS, releaseText } from '../../admin/issue.js';
import { prepareFolders } from '../../admin/join.js';
import { openDeployment } from '../../deployment.js';
import { keySigner } from '../../keys/key-signer.js';
import { newKey, readPublicKey } from '../../keys/key-tools.js';
import { layoutOf, type ProjectLayout, projectLayout } from '../../layout.js';
import { measure } from '../../measured/measure.js';
import { nodePlatform } from '../../platform.js';
import { compilePolicy, readPolicy } from '../../policy/compile.js';
import { describeChanges } from '../../policy/describe-changes.js';
import { STARTER_POLICY } from '../../policy/starter.js';
import { defineCommand, type Invocation, type Report } from '../command.js';
import { enrolmentAdvice, withServiceKeys } from '../enrolment.js';
import { join } from '../joining.js';
import { People } from '../people.js';
import { askNewPassphrase, canAskPassphrase } from '../prompts.js';
import { columns } from '../visible.js';

const OPTIONS = {
  dev: { about: "give people's keys no passphrase; an agent with a shell could then approve itself" },
  attended: { about: 'make no unattended recovery key, so that every recovery needs a person' },
  'root-key': { value: 'KEY', about: "the root's public key, from `forewrit keygen`" },
  'admin-key': { value: 'KEY', about: 'the public key that publishes policy and signs attended recoveries' },
  'approver-key': { value: 'KEY', about: 'the public key that answers waiting requests' },
  join: { value: 'TRUST', about: 'add this machine to a deployment, given its trust.json or a release' },
  name: { value: 'NAME', about: "with --join: what this server's keys are called (default: a random name)" },
} as const;

export const command = defineCommand({
  usage: ['[--dev] [--attended]', '--root-key KEY --admin-key KEY [--approver-key KEY]', '--join TRUST [--name NAME]'],
  about:
    "Sets up a deployment: keys, protected state and a log. It publishes forewrit.yaml, writing a starter if there is none.\nPeople's keys get a passphrase, which it asks for. With no terminal, give their public keys, or --dev.",
  options: OPTIONS,
  maxPositionals: 0,
  examples: ['forewrit init', 'forewrit init --dev', 'forewrit init --join .forewrit/trust.json --name web-2'],
  run: (invocation) =>
    invocation.options.join === undefined
      ? found(invocation)
      : join(invocation.dir, invocation.options.join, invocation.options),
});

/** Who signs the first authorization and release, and the people that they name. */
interface Founders {
  root: Signer;
  successor: string;
  publisher: Signer;
  grants: Grant[];
}

async function found({ dir, options }: Invocation<typeof OPTIONS>): Promise<Report> {
  const project = projectLayout(dir);
  if (existsSync(project.trust)) {
    const advice =
      'To change its policy, run `forewrit publish`. To serve it on this machine too, run `forewrit init --join .forewrit/trust.json`';
    throw new ForewritError('ALREADY-INITIALIZED', `${project.dir} has a deployment already. ${advice}`);
  }
  const now = Date.now();
  const hasPolicy = existsSync(project.policy);
  const compiled = hasPolicy
    ? await measure(readPolicy(relative('.', project.policy), { now }), project.dir)
    : compilePolicy(STARTER_POLICY, { file: 'forewrit.yaml', now });
  const layout = layoutOf(dir, randomHex(16));
  const people = new People(layout.keys);
  const takesPublicKeys = options['root-key'] ?? options['admin-key'] ?? options['approver-key'];
  const { root, successor, publisher, grants } = takesPublicKeys
    ? fromPublicKeys(options)
    : await withNewKeys(people, options.dev);
  for (const name of options.attended ? (['receipt'] as const) : (['receipt', 'recovery'] as const)) {
    grants.push(grantFor[name](name, (await people.make(name, undefined)).publicKey));
  }
  const draft = await withServiceKeys(compiled, undefined, people);
  const platform = nodePlatform();
  const issuer = new Issuer(new Core(platform.module), now);
  const trust = await issuer.found(layout.deployment, root, grants, successor);
  const authority = await Authority.load(
    platform,
    releaseText(await issuer.release(trust, [publisher], draft, NO_REVOCATIONS)),
  );

  mkdirSync(project.dir, { recursive: true });
  if (!hasPolicy) {
    writeFileSync(project.policy, STARTER_POLICY, { flag: 'wx' });
    // Dated before the release, so that `status` need not compile it to see that it is published.
    utimesSync(project.policy, new Date(now - 1), new Date(now - 1));
  }
  await prepareFolders(layout);
  const deployment = await openDeployment({}, layout);
  await install(deployment, authority).finally(() => deployment.providers.close());
  return report(layout, authority, draft, Boolean(options.dev && !takesPublicKeys));
}

async function withNewKeys(people: People, isDev: boolean | undefined): Promise<Founders> {
  if (!isDev && !canAskPassphrase()) {
    const advice = 'Give their public keys with --root-key and --admin-key, or use --dev for keys with none';
    throw new ForewritError(
      'TERMINAL-NEEDED',
      `people's keys need a passphrase, and there is no terminal to ask on. ${advice}`,
    );
  }
  const passphrase = isDev ? undefined : await askNewPassphrase('the new root, admin and approver keys');
  const [root, admin, approver] = [
    await people.make('root', passphrase),
    await people.make('admin', passphrase),
    await people.make('approver', passphrase),
  ];
  const grants = [grantFor.admin('admin', admin.publicKey), grantFor.approver('approver', approver.publicKey)];
  return { root, successor: root.publicKey, publisher: admin, grants };
}

/** Two keys that are never stored sign what the people's keys cannot from here, and hand everything over to them. */
function fromPublicKeys(options: Invocation<typeof OPTIONS>['options']): Founders {
  const { 'root-key': rootKey, 'admin-key': adminKey, 'approver-key': approverKey } = options;
  if (rootKey === undefined || adminKey === undefined)
    throw new ForewritError('USAGE', 'give both --root-key and --admin-key');
  const publisher = keySigner(newKey());
  const grants: Grant[] = [
    grantFor.admin('admin', readPublicKey(adminKey)),
    ...(approverKey === undefined ? [] : [grantFor.approver('approver', readPublicKey(approverKey))]),
    { name: 'setup', key: publisher.publicKey, roles: ['adapter-publisher', 'policy-administrator', 'rule-publisher'] },
  ];
  return { root: keySigner(newKey()), successor: readPublicKey(rootKey), publisher, grants };
}

function report(
  layout: ProjectLayout & { keys: string; state: string },
  { summary, grants }: Authority,
  draft: Draft,
  isDev: boolean,
): Report {
  const changes = describeChanges(undefined, draft);
  const [fingerprint] = summary.fingerprints as [string];
  const places = [
    ['policy', layout.policy, 'edit it, then run `forewrit publish`'],
    ['trust', layout.trust, 'commit it; auditors need it'],
    ['keys', layout.keys, isDev ? 'no passphrase: for development only' : 'back them up'],
  ];
  const text = [
    ...changes,
    '',
    'Published. The gate is ready.',
    columns(places, '  '),
    `Root fingerprint: ${fingerprint}`,
    ...enrolmentAdvice(draft, grants),
  ].join('\n');
  const { dir, policy, trust, keys, state } = layout;
  return { json: { deployment: summary.deployment, fingerprint, dir, policy, trust, keys, state, changes }, text };
}
