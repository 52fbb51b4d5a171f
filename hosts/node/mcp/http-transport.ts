// The client's side of Streamable HTTP. Nothing is posted twice, and no redirect is followed.
// It uses node:http because fetch gives up on a reply or a stream that is silent for five minutes.
import * as http from 'node:http';
import * as https from 'node:https';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { ForewritError } from '../../portable/errors.js';
import { type Position, readEvents } from './event-stream.js';
import { type Headers, mirroredHeaders } from './http-headers.js';
import { type Fields, type Id, isId, type Message, parseObject, revisionOf } from './jsonrpc.js';
import { Lines, pump } from './lines.js';
import { type Connect, type Link, type Transport, Unanswered } from './upstream.js';

const RECONNECT_MS = 1000;
const MIN_RECONNECT_MS = 50;
const FAREWELL_MS = 1000;
const UNTRUSTED = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)/;

export function overHttp(address: string, headers: Headers): Connect {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw new ForewritError('USAGE', '--url must start with https:// or http://');
  return (link) => new HttpTransport(url, headers, link);
}

class HttpTransport implements Transport {
  readonly #client: typeof http | typeof https;
  readonly #agent: http.Agent;
  /** What `initialize` settled, in the revisions that have it. */
  readonly #session: Headers = {};
  readonly #streams = new Map<Id, { stop: AbortController; cancelsByClosing: boolean }>();
  readonly #closing = new AbortController();
  /** Posts can overtake each other, and a server may refuse what comes before `notifications/initialized`. */
  #handshake: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly url: URL,
    private readonly headers: Headers,
    private readonly link: Link,
  ) {
    this.#client = url.protocol === 'https:' ? https : http;
    this.#agent = new this.#client.Agent({ keepAlive: true });
  }

  send(message: Message, text: string | Buffer, tool?: Fields): void {
    const { id, method, params } = message;
    if (method === 'notifications/cancelled') {
      const stream = this.#streams.get(params?.requestId as Id);
      stream?.stop.abort();
      if (!stream || stream.cancelsByClosing) return;
    }
    const stop = new AbortController();
    const awaited = method !== undefined && isId(id) ? id : undefined;
    if (awaited !== undefined)
      this.#streams.set(awaited, { stop, cancelsByClosing: revisionOf(message) !== undefined });
    const posted = this.#handshake
      .then(() => this.#post(message, text, tool, awaited, stop.signal))
      .catch((error) => (error instanceof Unanswered ? error : unanswered(error, true)))
      .then((error) => {
        if (awaited === undefined || this.#streams.get(awaited)?.stop !== stop) return;
        this.#streams.delete(awaited);
        this.link.fail(awaited, error);
      });
    if (method !== 'notifications/initialized') return;
    this.#handshake = posted;
    void posted.then(() => this.#listen());
  }

  async close(): Promise<void> {
    this.#closing.abort();
    for (const { stop } of this.#streams.values()) stop.abort();
    if (this.#session['mcp-session-id'])
      await this.#open('DELETE', {}, AbortSignal.timeout(FAREWELL_MS)).catch(() => {});
    this.#agent.destroy();
  }

  /** Gives what to report if the reply has not come by the time it ends. */
  async #post(
    message: Message,
    text: string | Buffer,
    tool: Fields | undefined,
    awaited: Id | undefined,
    signal: AbortSignal,
  ): Promise<Unanswered> {
    const headers = { 'content-type': 'application/json', ...mirroredHeaders(message, tool) };
    const response = await this.#open('POST', headers, signal, text);
    const status = response.statusCode as number;
    const session = response.headers['mcp-session-id'];
    if (message.method === 'initialize' && typeof session === 'string') this.#session['mcp-session-id'] = session;
    const position: Position = {};
    await this.#read(response, position, message.method === 'initialize');
    if (status === 404 && this.#session['mcp-session-id']) this.link.ended('the server has ended the session');
    // Continuing a stream repeats nothing, and some servers close theirs on purpose during a long call.
    while (position.lastId && awaited !== undefined && this.link.awaits(awaited) && !revisionOf(message)) {
      await pause(position, signal);
      if (!(await this.#follow(position, signal).catch(() => false))) break;
    }
    if (status < 300) return new Unanswered('the connection ended before the reply came');
    const advice = status === 401 || status === 403 ? '. Give its credentials with --header' : '';
    return new Unanswered(`the server answered with HTTP ${status}${status < 400 ? ', a redirect' : advice}`);
  }

  /** The stream on which a server of an earlier revision speaks first, if it offers one. */
  async #listen(): Promise<void> {
    const { signal } = this.#closing;
    const position: Position = {};
    while (!signal.aborted && (await this.#follow(position, signal).catch(() => true))) await pause(position, signal);
  }

  /** False if the server has no such stream. */
  async #follow(position: Position, signal: AbortSignal): Promise<boolean> {
    const response = await this.#open('GET', position.lastId ? { 'last-event-id': position.lastId } : {}, signal);
    const isStream = response.statusCode === 200 && mediaTypeOf(response) === 'text/event-stream';
    if (isStream) await this.#read(response, position);
    else response.resume();
    return isStream;
  }

  async #read(response: http.IncomingMessage, position: Position, isHandshake = false): Promise<void> {
    const { link } = this;
    const sink = {
      tooLong: (outline: Message) => link.tooLong(outline),
      line: (bytes: Buffer) => {
        const version = isHandshake && (parseObject(bytes) as Message | undefined)?.result?.protocolVersion;
        if (typeof version === 'string') this.#session['mcp-protocol-version'] = version;
        link.line(bytes);
      },
    };
    const body = new Lines(link.maxBytes, sink);
    const type = mediaTypeOf(response);
    if (type === 'text/event-stream') pump(response, readEvents(link.maxBytes, sink, position), link.outlet);
    else if (type === 'application/json') pump(response, (chunk) => body.add(chunk), link.outlet);
    else response.resume();
    await finished(response).then(
      () => body.endLine(),
      () => {},
    );
  }

  #open(method: string, own: Headers, signal: AbortSignal, body?: string | Buffer): Promise<http.IncomingMessage> {
    const headers = { ...this.headers, accept: 'application/json, text/event-stream', ...this.#session, ...own };
    // Until there is a connection, and with TLS a trusted one, nothing has been sent.
    let isConnected = false;
    const connected = (): void => {
      isConnected = true;
    };
    return new Promise<http.IncomingMessage>((resolve, reject) => {
      const request = this.#client.request(this.url, { method, headers, signal, agent: this.#agent }, resolve);
      request.on('socket', (socket) => {
        if (request.reusedSocket) connected();
        else socket.once(this.#client === https ? 'secureConnect' : 'connect', connected);
      });
      request.on('error', reject).end(body);
    }).catch((error) => Promise.reject(unanswered(error, isConnected)));
  }
}

const mediaTypeOf = ({ headers }: http.IncomingMessage): string | undefined =>
  headers['content-type']?.split(';')[0]?.trim().toLowerCase();

const pause = ({ retryMs = RECONNECT_MS }: Position, signal: AbortSignal): Promise<void> =>
  sleep(Math.max(retryMs, MIN_RECONNECT_MS), undefined, { signal }).catch(() => {});

/** Only the code, since an error's text can hold the address, and an address a token. */
function unanswered({ code = 'an error' }: NodeJS.ErrnoException, wasSent: boolean): Unanswered {
  const advice = UNTRUSTED.test(code) ? '. If its certificate is from your own authority, set NODE_EXTRA_CA_CERTS' : '';
  return new Unanswered(`the connection to the server failed with ${code}${advice}`, wasSent);
}
