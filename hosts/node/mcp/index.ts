// `forewrit/mcp`: the gate inside the tool handlers of an MCP server in this process. It fits both lines of the
// official SDK, and imports neither.
import { type AdapterOptions, type AnyGate, relay, relayHandler } from '../adapters/relay.js';
import { forModel } from '../adapters/wording.js';
import type { Handler } from '../gate/flight.js';
import { isFinished, type ToolError, toolError, Unfinished } from './replies.js';

export { type AdapterOptions, forModel, type ToolError };

/** By operation: what you would give `registerTool`. */
export type ToolHandlers = Record<string, (...parameters: never[]) => unknown>;

export type GatedHandlers<Handlers extends ToolHandlers> = {
  [Name in keyof Handlers]: (
    ...parameters: Parameters<Handlers[Name]>
  ) => Promise<Awaited<ReturnType<Handlers[Name]>> | ToolError>;
};

/** What the SDK gives a handler last, as far as it is used here. */
export interface RequestContext {
  sessionId?: string | undefined;
  signal?: AbortSignal;
  mcpReq?: { signal: AbortSignal };
}

type Callback = (...parameters: unknown[]) => unknown;

/** The `handlers` for `openGate`. Under `gate.resume` there is no MCP request, so the context has only a signal. */
export function handlersOf<Handlers extends ToolHandlers>(
  handlers: Handlers,
): Record<keyof Handlers & string, Handler> {
  const relayed = Object.entries(handlers).map(([name, handler]) => [
    name,
    relayHandler((args, { signal }) => finished((handler as Callback)(args, { signal, mcpReq: { signal } }))),
  ]);
  return Object.fromEntries(relayed);
}

/** The same handlers, each of which runs only when the gate allows it. `options` may depend on the request. */
export function gateHandlers<Handlers extends ToolHandlers, Context extends RequestContext = RequestContext>(
  gate: AnyGate,
  handlers: Handlers,
  options: AdapterOptions | ((context: Context) => AdapterOptions),
): GatedHandlers<Handlers> {
  const gated = Object.entries(handlers).map(([name, handler]) => [
    name,
    async (...parameters: unknown[]) => {
      // A tool with no input schema gets the context alone.
      const hasArgs = parameters.length > 1;
      const context = parameters.at(-1) as Context;
      const run = (args: unknown) => finished((handler as Callback)(...(hasArgs ? [args, context] : [context])));
      const identity = typeof options === 'function' ? options(context) : options;
      const signal = context.mcpReq?.signal ?? context.signal;
      const result = await relay(gate, name, hasArgs ? parameters[0] : {}, identity, signal, run);
      if (result.status === 'completed') return result.value;
      return result.cause instanceof Unfinished ? result.cause.reply : toolError(forModel(result));
    },
  ]);
  return Object.fromEntries(gated);
}

async function finished(given: unknown): Promise<unknown> {
  const reply = await given;
  if (isFinished(reply)) return reply;
  throw new Unfinished(reply);
}
