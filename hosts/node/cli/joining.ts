// `init --join`: adds this machine to a deployment, with no person's key on it.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { Authority } from '../../portable/authority.js';
import { fromUtf8, randomHex } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import type { Trust } from '../../portable/trust.js';
import { openTrust } from '../../portable/verify-log.js';
import { finishJoining, startJoining } from '../admin/join.js';
import { streamsInFiles } from '../admin/rebuild-state.js';
import { type Deployment, withOpenDeployment } from '../deployment.js';
import { signsReceipts } from '../evidence/commit.js';
import { postgresUrl } from '../fleet.js';
import { findLayout, type Layout, layoutOf } from '../layout.js';
import { nodePlatform } from '../platform.js';
import type { Report } from './command.js';
import { People } from './people.js';
import { readRelease } from './releasing.js';

interface JoinOptions {
  name?: string | undefined;
  attended?: boolean | undefined;
}

export async function join(dir: string, file: string, options: JoinOptions): Promise<Report> {
  if (!existsSync(file))
    throw new ForewritError('USAGE', `there is no file ${file}. Give the deployment's trust.json, or a release`);
  const bytes = readFileSync(file);
  const isRelease = fromUtf8(bytes).includes('"forewrit-release/');
  const trust = isRelease ? await readRelease(nodePlatform(), file) : await openTrust(nodePlatform(), { trust: bytes });
  const layout = layoutOf(dir, trust.summary.deployment);
  if (existsSync(layout.trust) && findLayout(dir).deployment !== layout.deployment) {
    throw new ForewritError(
      'ALREADY-INITIALIZED',
      `${layout.dir} has another deployment. Name another folder with --dir`,
    );
  }
  mkdirSync(layout.dir, { recursive: true });
  if (options.name !== undefined && !/^[A-Za-z0-9_.-]{1,64}$/.test(options.name))
    throw new ForewritError('USAGE', '--name may hold only letters, digits, ".", "_" and "-"');
  const url = postgresUrl(layout);
  if (url !== undefined) return joinReplicas(url, layout, trust, options);
  return withOpenDeployment(layout, (deployment) => joinDeployment(deployment, trust, options));
}

function describeJoined({ summary }: Trust) {
  const json = { deployment: summary.deployment, fingerprint: summary.fingerprints.at(-1) };
  return { json, joined: `Joined the deployment whose root fingerprint is ${json.fingerprint}.` };
}

/** The database has the active release. The trust file says which root that release must have. */
async function joinReplicas(url: string, layout: Layout, trust: Trust, options: JoinOptions): Promise<Report> {
  const [{ withDatabase }, { joinFleet }] = await Promise.all([
    import('../postgres/schema.js'),
    import('../postgres/replicas.js'),
  ]);
  const { replica, authority } = await withDatabase(url, (database) =>
    joinFleet(database, layout, options.name, trust),
  );
  const { json, joined } = describeJoined(authority);
  if (replica !== undefined)
    return { json: { ...json, ready: true, replica }, text: `${joined}\nThis machine is replica ${replica}.` };
  const text = [
    'Not joined: this machine has no receipt key that the deployment authorizes. Do one of these, and run this again:',
    `  put the receipt and recovery keys of another replica in ${layout.keys}`,
    '  name an SSH agent that holds them in FOREWRIT_SSH_AGENT',
    '  make a key with `forewrit keygen --service NAME`, and authorize it with `forewrit rotate --add NAME --as receipt --public-key KEY`',
  ];
  return { json: { ...json, ready: false }, text: text.join('\n'), exitCode: 1 };
}

async function joinDeployment(
  deployment: Deployment,
  trust: Trust,
  { name = randomHex(3), attended }: JoinOptions,
): Promise<Report> {
  if (await deployment.providers.state.read())
    throw new ForewritError('ALREADY-INITIALIZED', 'this machine serves that deployment already');
  if (streamsInFiles(deployment).length > 0) {
    throw new ForewritError(
      'STATE-MISSING',
      'this folder has a log but the machine has no protected state, so the state was lost. Run `forewrit recover`',
    );
  }
  const held = trust.grants.filter((grant) => signsReceipts(grant) && deployment.keyring(grant));
  // Retiring a key records the logs of one machine, and those of any other that used it would stop verifying.
  const borrowed = held.find((grant) => grant.name !== `receipt-${name}`);
  if (borrowed) {
    const advice = `If it is another server's, remove it from ${deployment.layout.keys}. If it was made for this one, give the same --name`;
    throw new ForewritError(
      'KEY-SHARED',
      `each server needs a receipt key of its own, and this one has ${borrowed.name}. ${advice}`,
    );
  }
  await startJoining(deployment, trust);
  const { json, joined } = describeJoined(trust);
  if (held.length > 0) {
    if (!(trust instanceof Authority))
      return { json: { ...json, ready: false }, text: `${joined}\nNow run \`forewrit activate\` with a release.` };
    await finishJoining(deployment, trust);
    return { json: { ...json, ready: true }, text: `${joined}\nThe gate is ready.` };
  }
  const people = new People(deployment.layout.keys);
  const keys = [];
  for (const role of attended ? ['receipt'] : ['receipt', 'recovery']) {
    keys.push({
      name: `${role}-${name}`,
      as: role,
      publicKey: (await people.make(`${role}-${name}`, undefined)).publicKey,
    });
  }
  const commands = keys.map(
    (key) => `  forewrit rotate --add ${key.name} --as ${key.as} --public-key ${key.publicKey} --out release.json`,
  );
  const text = [
    joined,
    "Where the root key is, authorize this server's keys:",
    ...commands,
    'Then, here:',
    '  forewrit activate release.json',
    'That gives this server state of its own. To join a fleet, set FOREWRIT_POSTGRES_URL and run this again.',
  ];
  return { json: { ...json, ready: false, keys }, text: text.join('\n') };
}
