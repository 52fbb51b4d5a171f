// Stands between one client and one server. A client's message goes through the gate, or is on a list of those that
// act on nothing, or is not forwarded.
import type { Writable } from 'node:stream';
import type { Authority } from '../../portable/authority.js';
import { Core } from '../../portable/core.js';
import { coreModule } from '../core-module.js';
import type { Handler } from '../gate/flight.js';
import type { Gate } from '../gate/gate.js';
import { Catalog } from './catalog.js';
import { readClientLine } from './client-lines.js';
import { type Caller, GATED_METHODS, GatedCalls } from './gated-calls.js';
import {
  ErrorCode,
  encode,
  envelopeOf,
  errorReply,
  fieldsOf,
  type Id,
  isId,
  type Message,
  type Request,
  revisionOf,
} from './jsonrpc.js';
import { flatten, type LineSink } from './lines.js';
import { resumeTool } from './names.js';
import { resumeDefinition } from './replies.js';
import type { Turn } from './rounds.js';
import { type Connect, type Received, Unanswered, Upstream } from './upstream.js';

const PLAIN_REQUESTS = new Set([
  'initialize',
  'server/discover',
  'ping',
  'logging/setLevel',
  'completion/complete',
  'subscriptions/listen',
  ...['tools', 'prompts', 'resources', 'resources/templates'].map((kind) => `${kind}/list`),
  ...['subscribe', 'unsubscribe'].map((verb) => `resources/${verb}`),
  ...['get', 'list', 'result', 'update', 'cancel'].map((verb) => `tasks/${verb}`),
]);

const NOTIFICATIONS = new Set(
  ['initialized', 'cancelled', 'progress', 'roots/list_changed', 'tasks/status'].map((name) => `notifications/${name}`),
);

const TOOLS_CHANGED = 'notifications/tools/list_changed';
const LIST_WITHIN_MS = 30_000;
/** A server need not say that its tools have changed, so its list is believed only this long. */
const LIST_LASTS_MS = 60_000;

export interface ProxyOptions extends Caller {
  prefix: string;
  connect: Connect;
  output: Writable;
  maxReplyBytes: number;
  warn(text: string): void;
  onEnd(why: string): void;
}

export class McpProxy implements LineSink {
  readonly #core = new Core(coreModule());
  readonly #catalog: Catalog;
  readonly #upstream: Upstream;
  readonly #calls: GatedCalls;
  readonly #open = new Map<Id, { request: Request; cancel: AbortController }>();
  #listing: { done: Promise<void>; until: number } | undefined;
  #hasHandshake = false;
  #onIdle: (() => void) | undefined;

  /** The gate looks its handlers up in `handlers` at each call, so a tool that is taken out of it is denied. */
  constructor(
    gate: Gate,
    private readonly handlers: Map<string, Handler>,
    private readonly options: ProxyOptions,
  ) {
    const { prefix, agent, session, connect, output, maxReplyBytes, warn, onEnd } = options;
    const onMessage = (received: Received): void => this.#fromServer(received);
    this.#catalog = new Catalog(prefix, warn);
    this.#upstream = new Upstream(connect, { maxBytes: maxReplyBytes, outlet: output, onMessage, onEnd, warn });
    this.#calls = new GatedCalls(gate, this.#upstream, this.#catalog, { agent, session });
  }

  /** Follows a release. */
  pin(authority: Authority): void {
    const hasChanged = this.#catalog.pin(authority);
    this.#supplyHandlers();
    if (!hasChanged) return;
    this.#listing = undefined;
    if (this.#hasHandshake) this.#write({ method: TOOLS_CHANGED });
    for (const { request } of this.#open.values()) {
      if (request.method !== 'subscriptions/listen' || !fieldsOf(request.params?.notifications).toolsListChanged)
        continue;
      this.#write({
        method: TOOLS_CHANGED,
        params: { _meta: { 'io.modelcontextprotocol/subscriptionId': request.id } },
      });
    }
  }

  line(bytes: Buffer): void {
    if (bytes.length === 0) return;
    const read = readClientLine(this.#core, bytes);
    if (read.kind === 'refused') this.#refuse(read.reply);
    else if (read.kind === 'reply') this.#upstream.send(read.message, flatten(bytes));
    else if (read.message.id === undefined) this.#notify(read.message);
    else this.#begin(read.message as Request);
  }

  tooLong({ id, method }: Message): void {
    const reply = errorReply(
      isId(id) ? id : null,
      ErrorCode.INVALID_REQUEST,
      'Forewrit did not forward this: it is over the limit of 16 MiB.',
    );
    if (method === undefined && isId(id)) this.#upstream.send(reply);
    else this.#refuse(reply);
  }

  /** Resolves once every request that has an end has had its reply. */
  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.#onIdle = () => {
        if ([...this.#open.values()].every(({ request }) => request.method === 'subscriptions/listen')) resolve();
      };
      this.#onIdle();
    });
  }

  async close(): Promise<void> {
    await this.#upstream.close();
    this.#calls.abandon();
  }

  #begin(request: Request): void {
    const { id, method } = request;
    const isGated = GATED_METHODS.includes(method);
    if (this.#open.has(id)) {
      // Under its id, this would pass for the reply to the request that is still open.
      this.#refuse(errorReply(null, ErrorCode.INVALID_REQUEST, 'Forewrit did not forward this: its id is in use.'));
    } else if (isGated || PLAIN_REQUESTS.has(method)) {
      const turn = this.#turnFor(request);
      (isGated ? this.#throughGate(turn) : this.#pass(turn)).catch((error: Error) =>
        turn.reply(errorReply(id, ErrorCode.INTERNAL, `No reply: ${error.message}.`)),
      );
    } else this.#refuse(errorReply(id, ErrorCode.METHOD_NOT_FOUND, 'Forewrit does not forward this method.'));
  }

  #turnFor(request: Request): Turn {
    const open = { request, cancel: new AbortController() };
    this.#open.set(request.id, open);
    const reply = (message: Message | Buffer): void => {
      if (this.#open.get(request.id) !== open) return;
      this.#open.delete(request.id);
      this.#write(message);
      this.#onIdle?.();
    };
    return { request, signal: open.cancel.signal, reply };
  }

  #notify(message: Message & { method: string }): void {
    if (!NOTIFICATIONS.has(message.method)) {
      this.options.warn(`${JSON.stringify(message.method.slice(0, 128))} with no id was not forwarded`);
      void this.#calls.recordRefusal();
      return;
    }
    if (message.method === 'notifications/initialized') this.#hasHandshake = true;
    if (message.method === 'notifications/cancelled') this.#cancel(message);
    else this.#upstream.send(message);
  }

  #cancel(notice: Message): void {
    const id = notice.params?.requestId as Id;
    const open = this.#open.get(id);
    if (!open) return;
    this.#open.delete(id);
    open.cancel.abort();
    if (this.#upstream.awaits(id)) this.#upstream.send(notice);
    this.#upstream.fail(id, new Unanswered('the request was cancelled'));
  }

  async #throughGate(turn: Turn): Promise<void> {
    if (turn.request.method === 'tools/call') await this.#knowTools(turn.request);
    await this.#calls.handle(turn);
  }

  /** A client may call a tool that it has not listed, so the proxy lists them itself. With no list, no tool runs. */
  #knowTools(request: Request): Promise<void> {
    if (this.#listing && performance.now() < this.#listing.until) return this.#listing.done;
    const done: Promise<void> = this.#upstream
      .listTools(envelopeOf(request), LIST_WITHIN_MS)
      .catch((error: Error) => this.options.warn(`the tools could not be listed: ${error.message}`))
      .then((tools): Promise<void> | undefined => {
        // Replies can overtake each other, and an older list must not bring back a tool that has changed since.
        if (this.#listing && this.#listing.done !== done) return this.#listing.done;
        if (!tools) this.#listing = undefined;
        this.#catalog.isListed = Boolean(tools);
        this.#catalog.offer(tools || [], true);
        this.#supplyHandlers();
      });
    this.#listing = { done, until: performance.now() + LIST_LASTS_MS };
    return done;
  }

  async #pass(turn: Turn): Promise<void> {
    const { id, method, params } = turn.request;
    const { message, bytes } = await this.#upstream.request(turn.request);
    const { result } = message;
    if (result && method === 'tools/list') {
      const tools: unknown[] = this.#catalog.offer(Array.isArray(result.tools) ? result.tools : [], false);
      this.#supplyHandlers();
      if (params?.cursor === undefined) tools.push(resumeDefinition(resumeTool(this.#catalog.prefix)));
      // What is listed now depends on this deployment, and can change with its next release.
      const caching = revisionOf(turn.request) && { ttlMs: 0, cacheScope: 'private' };
      turn.reply({ id, result: { ...result, ...caching, tools } });
    } else if (
      (method === 'initialize' || method === 'server/discover') &&
      !this.#catalog.admits(result?.instructions)
    ) {
      turn.reply({ id, result: { ...result, instructions: undefined } });
    } else turn.reply(bytes);
  }

  #fromServer({ message, bytes }: Received): void {
    if (message.method === TOOLS_CHANGED) this.#listing = undefined;
    this.#write(bytes);
  }

  #supplyHandlers(): void {
    this.handlers.clear();
    for (const [operation, handler] of this.#calls.handlers()) this.handlers.set(operation, handler);
  }

  #refuse(reply: Message): void {
    void this.#calls.recordRefusal().then(() => this.#write(reply));
  }

  #write(message: Message | Buffer): void {
    const { output } = this.options;
    output.cork();
    output.write(Buffer.isBuffer(message) ? message : encode(message));
    output.write('\n');
    output.uncork();
  }
}
