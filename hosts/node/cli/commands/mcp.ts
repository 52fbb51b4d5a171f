import { ForewritError } from '../../../portable/errors.js';
import { openDeployment } from '../../deployment.js';
import { serve } from '../../mcp/serve.js';
import { overStdio } from '../../mcp/stdio-transport.js';
import type { Connect } from '../../mcp/upstream.js';
import { defineCommand, type Invocation } from '../command.js';
import { KEY_OPTION } from '../people.js';
import { visible } from '../visible.js';

const MIB = 1 << 20;
/** The official clients drop the connection once they hold 10 MiB, which may include a read of what follows. */
const DEFAULT_MAX_REPLY_BYTES = 10 * MIB - (64 << 10);

const OPTIONS = {
  url: { value: 'URL', about: 'a Streamable HTTP server, in place of a command' },
  header: { value: 'LINE', multiple: true, about: "with --url: 'Name: value'; $NAME is read from the environment" },
  cwd: { value: 'DIR', about: 'the folder in which the command starts' },
  prefix: { value: 'NAME', about: "what the server's operations start with (default: the only one, or its name)" },
  agent: { value: 'NAME', about: 'who the calls come from (default: the only agent with a lease)' },
  session: { value: 'NAME', about: "add taints up under this name, not under the agent's" },
  'max-reply': { value: 'MIB', about: 'fail a call whose reply is larger (default: just under 10)' },
  yes: { about: 'with init: publish without asking' },
  dev: { about: "with init, where there is no deployment yet: give people's keys no passphrase" },
  key: KEY_OPTION,
} as const;

const usage = (problem: string): Error => new ForewritError('USAGE', `${problem}. See \`forewrit mcp --help\``);

const warn = (text: string): void => void process.stderr.write(`forewrit: ${visible(text)}\n`);

export const command = defineCommand({
  usage: [
    '[--prefix NAME] [--agent NAME] (-- COMMAND... | --url URL)',
    'init [--yes] [--prefix NAME] [--agent NAME] (-- COMMAND... | --url URL)',
    'reset [--agent NAME]',
  ],
  about:
    'Serves MCP on standard input and output, with the gate in front of a server.\n' +
    "`init` shows the server's new and changed tools, adds them to forewrit.yaml and publishes it.\n" +
    "`reset` forgets the taints that an agent has gathered. It needs an approver's key.",
  options: OPTIONS,
  maxPositionals: 1,
  examples: [
    'forewrit mcp init -- npx -y @modelcontextprotocol/server-filesystem ./workspace',
    'forewrit mcp -- npx -y @modelcontextprotocol/server-filesystem ./workspace',
    "forewrit mcp init --url https://mcp.example.com/mcp --header 'Authorization: Bearer $TOKEN'",
  ],
  async run(invocation) {
    const { dir, options, positionals } = invocation;
    const [action] = positionals;
    // The proxy loads neither the policy compiler nor anything else that only a person needs.
    if (action === 'reset') return (await import('../../mcp/reset.js')).reset(dir, options);
    if (action !== undefined && action !== 'init') throw usage("put the server's command after --");
    const connect = await connection(invocation);
    if (action === 'init') return (await import('../../mcp/setup.js')).setUp(invocation, connect, warn);
    const { prefix, agent, session } = options;
    const maxReplyBytes = replyLimit(options['max-reply']);
    return serve(await openDeployment({ dir }), { connect, prefix, agent, session, maxReplyBytes, warn });
  },
});

async function connection({ options: { url, header, cwd }, rest }: Invocation<typeof OPTIONS>): Promise<Connect> {
  if ((url === undefined) === !rest[0]) throw usage("give either the server's command after --, or --url");
  if (url === undefined && header) throw usage('--header goes with --url');
  if (url === undefined) return overStdio(rest, cwd);
  const { overHttp } = await import('../../mcp/http-transport.js');
  const { readHeaders } = await import('../../mcp/http-headers.js');
  return overHttp(url, readHeaders(header ?? []));
}

function replyLimit(mebibytes: string | undefined): number {
  if (mebibytes === undefined) return DEFAULT_MAX_REPLY_BYTES;
  if (Number(mebibytes) >= 1 && Number(mebibytes) <= 256) return Math.floor(Number(mebibytes) * MIB);
  throw usage('--max-reply is a number of MiB, from 1 to 256');
}
