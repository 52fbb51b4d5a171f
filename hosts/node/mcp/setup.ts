// `forewrit mcp init`: shows a person what a server would add or change, and only then writes and publishes it.
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { relative } from 'node:path';
import { toUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import type { Draft } from '../../portable/payloads.js';
import { draftOf } from '../admin/issue.js';
import type { Invocation, Report } from '../cli/command.js';
import { command as init } from '../cli/commands/init.js';
import { confirm } from '../cli/prompts.js';
import { release } from '../cli/releasing.js';
import { projectLayout } from '../layout.js';
import { measure } from '../measured/measure.js';
import { compilePolicy, readPolicy } from '../policy/compile.js';
import { describeChanges } from '../policy/describe-changes.js';
import { SERVER_PREFIX, SERVER_PREFIX_FIX } from '../policy/handlers.js';
import { realDisk, unlessMissing } from '../providers/real-disk.js';
import { declareArguments } from './declare.js';
import { addServer, type Edited } from './policy-editor.js';
import { type Launch, secretsFor, snippetFor } from './snippet.js';
import { type Survey, survey } from './survey.js';
import type { Connect } from './upstream.js';

export type SetupInvocation = Omit<Invocation, 'options'> & {
  options: Launch & { prefix?: string; agent?: string; yes?: boolean; dev?: boolean; key?: string[] };
};

interface Accepted extends Edited {
  draft: Draft;
  changes: string[];
  save(): Promise<void>;
  undo(): Promise<void>;
}

export async function setUp(
  invocation: SetupInvocation,
  connect: Connect,
  warn: (text: string) => void,
): Promise<Report> {
  const { dir, options, rest } = invocation;
  if (options.prefix !== undefined && !SERVER_PREFIX.test(options.prefix))
    throw new ForewritError('USAGE', `--prefix cannot be ${JSON.stringify(options.prefix)}. ${SERVER_PREFIX_FIX}`);
  const server = await survey(connect, warn);
  const project = projectLayout(dir);
  const { prefix, agent, changes } = await (existsSync(project.trust) ? publish : found)(invocation, server);
  const config = snippetFor({ dir: project.dir, prefix, agent }, options, rest);
  const hasPaths = server.tools.some((tool) =>
    [...(declareArguments(tool, options.url === undefined)?.values() ?? [])].some((type) => type.endsWith('path')),
  );
  const secrets = secretsFor(options);
  const text = [
    `Published. The server's operations start with "${prefix}." in ${project.policy}.`,
    'Which tools are read-only is its own word, and argument types are guesses: check both there.',
    ...(hasPaths ? ['A relative path is denied, until you give its operation a `base` folder there.'] : []),
    `Put this in your MCP client's configuration${secrets.length > 0 ? `, and add ${secrets.join(' and ')} to its "env"` : ''}:`,
    '',
    JSON.stringify(config, null, 2),
  ];
  return { json: { prefix, agent, policy: project.policy, changes, config }, text: text.join('\n') };
}

async function publish(invocation: SetupInvocation, server: Survey): Promise<Accepted> {
  let accepted: Accepted | undefined;
  await release({ ...invocation, options: { key: invocation.options.key } }, async ({ base, people, issuer }) => {
    const revoked = base.release.revocation.body.payload;
    const proposal = await propose(invocation, server, draftOf(base.release), revoked.leases);
    const signers = await people.publishers(base.liveGrants);
    await proposal.save();
    accepted = proposal;
    const { changes, draft } = proposal;
    return { changes, sign: () => issuer.release(base.trustFile, signers, draft, revoked, base.release) };
  }).catch(async (error) => {
    await accepted?.undo();
    throw error;
  });
  return accepted as Accepted;
}

async function found(invocation: SetupInvocation, server: Survey): Promise<Accepted> {
  const accepted = await propose(invocation, server, undefined, []);
  mkdirSync(invocation.dir, { recursive: true });
  await accepted.save();
  try {
    const { json } = (await init.run({ ...invocation, options: { dev: invocation.options.dev } })) as Report;
    const { keys, fingerprint } = json as { keys: string; fingerprint: string };
    invocation.say(`\nMade a deployment. Its keys are in ${keys}\nRoot fingerprint: ${fingerprint}`);
    return accepted;
  } catch (error) {
    await accepted.undo();
    if ((error as ForewritError).code !== 'TERMINAL-NEEDED') throw error;
    const problem = "people's keys need a passphrase, and there is no terminal to ask on";
    throw new ForewritError(
      'TERMINAL-NEEDED',
      `${problem}. Run \`forewrit init\` first, or use --dev for keys with none`,
    );
  }
}

/** The changes are those from the active release, so an edit that nobody has published yet is shown too. */
async function propose(
  { dir, options, say }: SetupInvocation,
  server: Survey,
  active: Draft | undefined,
  revokedLeases: string[],
): Promise<Accepted> {
  const { policy } = projectLayout(dir);
  const context = { now: Date.now(), revokedLeases, file: relative('.', policy) };
  const read = (): string | undefined => unlessMissing(() => readFileSync(policy, 'utf8')) ?? undefined;
  const saved = read();
  if (active || saved !== undefined) readPolicy(context.file, context);
  const { prefix, agent, url } = options;
  const edited = addServer(saved, server, { prefix, agent, isLocal: url === undefined, revokedLeases });
  const file = `${context.file}, with this server added`;
  const draft = await measure(compilePolicy(edited.text, { ...context, file }), dir);
  const changes = describeChanges(active, draft);
  say(changes.join('\n') || 'Nothing changed.');
  await confirm('Write this to forewrit.yaml and publish it?', options.yes);
  const write = (text: string) =>
    realDisk.replace(existsSync(policy) ? realpathSync(policy) : policy, toUtf8(text), true);
  return {
    ...edited,
    draft,
    changes,
    async save() {
      if (read() !== saved)
        throw new ForewritError('RELEASE-RACE', 'forewrit.yaml was edited meanwhile. Run the command again');
      await write(edited.text);
    },
    undo: async () => (saved === undefined ? rmSync(policy) : write(saved)),
  };
}
