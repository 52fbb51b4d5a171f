// Runs the proxy on this process's standard input and output, until its client or its server goes.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Authority } from '../../portable/authority.js';
import type { Deployment } from '../deployment.js';
import type { Handler } from '../gate/flight.js';
import { openGateOn } from '../open-gate.js';
import { chooseAgent, choosePrefix } from './choices.js';
import { Lines } from './lines.js';
import { sessionOf } from './names.js';
import { McpProxy } from './proxy.js';
import type { Connect } from './upstream.js';

/** Twice the limit on arguments, so that the gate is what refuses those, by name. */
const MAX_REQUEST_BYTES = 16 << 20;
/** How long requests that are under way may take once the client's input has ended. */
const LINGER_MS = 10_000;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface ServeOptions {
  connect: Connect;
  prefix: string | undefined;
  agent: string | undefined;
  session: string | undefined;
  maxReplyBytes: number;
  warn(text: string): void;
}

/** Gives the exit code: 1 if the server went first. */
export async function serve(deployment: Deployment, options: ServeOptions): Promise<number> {
  const handlers = new Map<string, Handler>();
  let active: Authority | undefined;
  let proxy: McpProxy | undefined;
  const gate = await openGateOn(deployment, {}, async (authority) => {
    active = authority;
    proxy?.pin(authority);
    return handlers;
  });
  try {
    const prefix = choosePrefix(active as Authority, options.prefix);
    const agent = chooseAgent(active as Authority, [prefix], options.agent);
    const session = options.session ?? sessionOf(agent);
    const { ready, advice } = gate.health();
    if (!ready) options.warn(`calls will be denied: ${advice}`);
    const failure = await new Promise<string | undefined>((stop) => {
      proxy = new McpProxy(gate, handlers, { ...options, prefix, agent, session, output: process.stdout, onEnd: stop });
      proxy.pin(active as Authority);
      attach(proxy, () => stop(undefined));
    });
    if (failure) options.warn(failure);
    return failure ? 1 : 0;
  } finally {
    process.stdin.destroy();
    await proxy?.close();
    await gate.close();
  }
}

function attach(proxy: McpProxy, stop: () => void): void {
  const lines = new Lines(MAX_REQUEST_BYTES, proxy);
  process.stdin.on('data', (chunk: Buffer) => lines.push(chunk)).on('error', stop);
  process.stdin.on('end', () => {
    lines.endLine();
    void Promise.race([proxy.idle(), sleep(LINGER_MS, undefined, { ref: false })]).then(stop);
  });
  // Other commands exit at once when their reader goes. This one has a server to stop and outcomes to write.
  process.stdout.removeAllListeners('error').on('error', stop).setMaxListeners(0);
  process.stderr.on('error', () => {});
  for (const signal of SIGNALS) process.on(signal, stop);
}
