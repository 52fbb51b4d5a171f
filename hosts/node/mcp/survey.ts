// Asks a server what it offers, for `mcp init`. It calls no tool.
import { ForewritError } from '../../portable/errors.js';
import { isTool, type Tool } from './catalog.js';
import {
  CAPABILITIES_KEY,
  CLIENT_KEY,
  ErrorCode,
  errorReply,
  type Fields,
  fieldsOf,
  isId,
  VERSION_KEY,
} from './jsonrpc.js';
import { type Connect, Upstream } from './upstream.js';

/** The first request may wait for a package to be downloaded. */
const ANSWER_WITHIN_MS = 120_000;
const MAX_REPLY_BYTES = 8 << 20;
const CLIENT = { name: 'forewrit', version: '1' };
/** Some servers offer a tool only to a client that has these. */
const CAPABILITIES = {
  roots: {},
  sampling: {},
  elicitation: { form: {}, url: {} },
  tasks: { requests: { sampling: { createMessage: {} }, elicitation: { create: {} } } },
};

export interface Survey {
  name: string;
  instructions: string | undefined;
  tools: Tool[];
  hasResources: boolean;
  hasPrompts: boolean;
}

export async function survey(connect: Connect, warn: (text: string) => void): Promise<Survey> {
  let hasChanged = false;
  const upstream: Upstream = new Upstream(connect, {
    maxBytes: MAX_REPLY_BYTES,
    warn,
    onMessage({ message: { id, method } }) {
      hasChanged ||= method === 'notifications/tools/list_changed';
      if (!isId(id)) return;
      const result = method === 'roots/list' ? { roots: [] } : method === 'ping' && {};
      upstream.send(
        result ? { id, result } : errorReply(id, ErrorCode.METHOD_NOT_FOUND, 'Forewrit is only listing tools.'),
      );
    },
  });
  try {
    const { greeting, envelope } = await greet(upstream);
    const { tools, resources, prompts } = fieldsOf(greeting.capabilities);
    let listed = tools ? await upstream.listTools(envelope, ANSWER_WITHIN_MS) : [];
    if (hasChanged) listed = await upstream.listTools(envelope, ANSWER_WITHIN_MS);
    const { name } = fieldsOf(greeting.serverInfo ?? fieldsOf(greeting._meta)['io.modelcontextprotocol/serverInfo']);
    return {
      name: typeof name === 'string' ? name : '',
      instructions: typeof greeting.instructions === 'string' ? greeting.instructions : undefined,
      tools: distinct(listed.filter(isTool)),
      hasResources: Boolean(resources),
      hasPrompts: Boolean(prompts),
    };
  } finally {
    await upstream.close();
  }
}

/** The older handshake comes first, since an older server may ignore or die of a request that precedes it. */
async function greet(upstream: Upstream): Promise<{ greeting: Fields; envelope: Fields }> {
  try {
    const params = { protocolVersion: '2025-11-25', capabilities: CAPABILITIES, clientInfo: CLIENT };
    const greeting = await upstream.ask('initialize', params, ANSWER_WITHIN_MS);
    upstream.send({ method: 'notifications/initialized' });
    return { greeting, envelope: {} };
  } catch (error) {
    const envelope = { _meta: { [VERSION_KEY]: '2026-07-28', [CAPABILITIES_KEY]: CAPABILITIES, [CLIENT_KEY]: CLIENT } };
    const greeting = await upstream
      .ask('server/discover', envelope, ANSWER_WITHIN_MS / 12)
      .catch(() => Promise.reject(error));
    return { greeting, envelope };
  }
}

function distinct(tools: Tool[]): Tool[] {
  const names = new Set<string>();
  for (const { name } of tools) {
    if (names.has(name))
      throw new ForewritError(
        'MCP-REFUSED',
        `the server lists two tools named ${JSON.stringify(name)}, so neither can be pinned`,
      );
    names.add(name);
  }
  return tools;
}
