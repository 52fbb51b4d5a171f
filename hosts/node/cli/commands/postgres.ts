import { ForewritError } from '../../../portable/errors.js';
import { configuredUrl, URL_VARIABLE, urlMissing } from '../../fleet.js';
import { findLayout, type Layout } from '../../layout.js';
import type { Database } from '../../postgres/database.js';
import { setLeftoversAside } from '../../postgres/leftovers.js';
import { move } from '../../postgres/move.js';
import { registeredStreams, requireRegistration } from '../../postgres/registry.js';
import { closeStream, joinFleet, planTakeover, settle, takeSeat } from '../../postgres/replicas.js';
import { setUpPostgres, withDatabase } from '../../postgres/schema.js';
import { receiptsOf } from '../../postgres/state.js';
import { defineCommand, type Invocation, type Report } from '../command.js';
import { confirm } from '../prompts.js';
import { columns } from '../visible.js';
import { withDeployment } from '../with-deployment.js';

const OPTIONS = {
  'gate-role': { value: 'ROLE', about: 'setup: let this existing role move state forward, and nothing else' },
  logs: { about: 'setup: deployments that are added from now on keep their logs and cases in the database too' },
  name: { value: 'NAME', about: 'move: what this replica is called (default: first)' },
  yes: { about: 'takeover: do not ask before closing a stream whose files are not here' },
  'for-recovery': { about: 'takeover: take a stream whose files are lost, for `forewrit recover --accept-loss`' },
} as const;

type Invoked = Invocation<typeof OPTIONS>;
type Action = (invocation: Invoked, database: Database, layout: Layout) => Promise<Report>;

/** Each action's options, and how many words follow it. */
const FORMS: Record<string, [string[], number]> = {
  setup: [['gate-role', 'logs'], 0],
  move: [['name'], 0],
  replicas: [[], 0],
  takeover: [['yes', 'for-recovery'], 1],
};

export const command = defineCommand({
  usage: ['setup [--gate-role ROLE] [--logs]', 'move [--name NAME]', 'replicas', 'takeover REPLICA [--yes]'],
  about: [
    `Keeps a deployment's state in the PostgreSQL database that ${URL_VARIABLE} names.`,
    "setup makes the schema, move brings this machine's state there, and replicas lists the streams.",
    "takeover fences a replica and goes on with its stream here; without the stream's files, it closes it.",
    'To add a replica, run `forewrit init --join` with the URL set.',
  ].join('\n'),
  options: OPTIONS,
  maxPositionals: 2,
  examples: ['forewrit postgres setup --gate-role gate', 'forewrit postgres move', 'forewrit postgres takeover web-2'],
  async run(invocation) {
    const action = actionOf(invocation);
    if (action === 'setup') return setUp(invocation);
    const layout = findLayout(invocation.dir);
    const url = configuredUrl(layout);
    if (url === undefined) throw urlMissing('no PostgreSQL URL is configured', layout);
    const run = { move: moveHere, replicas: listReplicas, takeover: takeOver }[action] as Action;
    return withDatabase(url, (database) => run(invocation, database, layout));
  },
});

function actionOf({ positionals: [action = '', ...words], options }: Invoked): string {
  const [own, wordCount] = Object.hasOwn(FORMS, action) ? (FORMS[action] as [string[], number]) : [];
  const stray = Object.keys(OPTIONS).find((option) => option in options && !own?.includes(option));
  if (wordCount === words.length && stray === undefined) return action;
  // The words are not repeated, since one of them may be a URL with its password.
  const problem =
    wordCount === words.length
      ? `--${stray} does not go with ${action}`
      : `give setup, move, replicas or takeover REPLICA, with the URL in ${URL_VARIABLE}`;
  throw new ForewritError('USAGE', `${problem}. See \`forewrit postgres --help\``);
}

async function setUp({ options }: Invoked): Promise<Report> {
  const url = process.env[URL_VARIABLE]?.trim();
  if (!url) throw urlMissing("this needs the URL of the role that is to own Forewrit's schema");
  const { 'gate-role': gateRole, logs } = options;
  const setup = await setUpPostgres(url, { gateRole, logs });
  const text = [
    `${setup.created ? 'Created' : 'The database has'} version ${setup.version} of the schema.`,
    `New deployments keep their logs and cases ${setup.logs ? 'in the database' : 'in files'}.`,
    gateRole === undefined
      ? 'Give gates a role of their own with --gate-role, so that they cannot move state back.'
      : `Gates connect as ${gateRole}. With that role's URL, run \`forewrit postgres move\` or \`forewrit init\`.`,
  ];
  return { json: { ...setup, gateRole: gateRole ?? null }, text: text.join('\n') };
}

const moveHere: Action = async ({ options }, database, layout) => {
  const json = await move(database, layout, options.name);
  const text = json.moved
    ? `Moved ${json.logs ? 'state, logs and cases' : 'state'} to ${database.shown}, as replica ${json.replica}.\nStart every gate again with the URL. One that still runs without it denies.`
    : `This machine has moved already. It is replica ${json.replica}.`;
  return { json, text };
};

const listReplicas: Action = async (_, database, { deployment }) => {
  await requireRegistration(database, deployment);
  const json = (await registeredStreams(database, deployment)).map(({ replica, status, time, state }) => ({
    replica,
    stream: state.id,
    status,
    mode: state.mode === 'recovery-only' ? state.mode : 'normal',
    receipts: receiptsOf(state),
    worker: state.worker,
    lastCommit: new Date(time).toISOString(),
  }));
  const rows = json.map(({ replica, stream, status, mode, receipts, lastCommit }) => [
    replica ?? '-',
    stream,
    status === 'open' && mode !== 'normal' ? mode : status,
    String(receipts),
    lastCommit,
  ]);
  return { json, text: columns([['replica', 'stream', 'status', 'receipts', 'last commit'], ...rows], '') };
};

const describeLeftovers = (names: string[]): string[] =>
  names.map((name) => `What lay past its protected head is kept as ${name}, with the salvaged bytes.`);

const takeOver: Action = async ({ dir, positionals, options, say }, database, layout) => {
  const { target, hasFiles, servesAnother } = await planTakeover(database, layout, positionals[1] as string);
  const { id } = target.state;
  const forRecovery = options['for-recovery'] && !hasFiles;
  if (target.status === 'closed' && !forRecovery) return tidy();
  if (hasFiles || forRecovery) {
    if (servesAnother && !forRecovery) return close();
    if (servesAnother)
      throw new ForewritError(
        'ALREADY-INITIALIZED',
        'this machine writes another stream. Run this on one that has none',
      );
    await takeSeat(database, layout, target);
    if (hasFiles) await withDeployment(dir, settle);
    const next = hasFiles ? 'The gate is ready.' : 'Now run `forewrit recover --accept-loss`.';
    const json = { stream: id, closed: false, replica: target.replica ?? id };
    return { json, text: `Took over stream ${id}. Its old owner is fenced. ${next}` };
  }
  return close();

  async function tidy(): Promise<Report> {
    const closed = `${id} is closed already`;
    const advice = 'Add a replica with `forewrit init --join`';
    if (!hasFiles) throw new ForewritError('STREAM-CLOSED', `stream ${closed}. ${advice}`);
    await confirm(`Stream ${closed}. Move what its logs hold past its protected head to side files?`, options.yes);
    const setAside = await setLeftoversAside(database, layout, id);
    const text = describeLeftovers(setAside).join('\n') || 'Its logs end at its protected head.';
    return { json: { stream: id, closed: true, replica: null, setAside }, text };
  }

  async function close(): Promise<Report> {
    const why = hasFiles ? 'This machine writes another stream' : `The files of stream ${id} are not all here`;
    say(`${why}, so the takeover closes ${id} at its protected head.`);
    await confirm('Close it for good?', options.yes);
    await closeStream(database, layout, target);
    const setAside = hasFiles ? await setLeftoversAside(database, layout, id) : [];
    const joined = servesAnother ? undefined : await joinFleet(database, layout, target.replica ?? undefined);
    const text = [
      'Closed. Its old owner is fenced.',
      ...describeLeftovers(setAside),
      ...(hasFiles
        ? []
        : [`To verify the fleet, bring its files here, and run \`forewrit postgres takeover ${id}\` again.`]),
      ...(joined?.replica
        ? [`This machine is now replica ${joined.replica}, with a new stream. The gate is ready.`]
        : []),
    ];
    return { json: { stream: id, closed: true, replica: joined?.replica ?? null, setAside }, text: text.join('\n') };
  }
};
