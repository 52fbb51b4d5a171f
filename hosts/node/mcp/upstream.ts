// The server behind the proxy, over any transport. A request is sent once and gets one reply, in the server's own bytes.
import type { Writable } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import { randomHex } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import {
  ErrorCode,
  encode,
  errorReply,
  type Fields,
  type Id,
  isId,
  isObject,
  type Message,
  parseObject,
  type Request,
} from './jsonrpc.js';
import { flatten, type LineSink } from './lines.js';

const MAX_PAGES = 1024;
const MAX_LIST_LENGTH = 32 << 20;
const MAX_PRINTED_BYTES = 8192;

export interface Received {
  message: Message;
  bytes: Buffer;
}

/** No reply will come. Unless `wasSent` is false, the server may have acted. */
export class Unanswered extends ForewritError {
  constructor(
    message: string,
    readonly wasSent = true,
  ) {
    super('MCP-UNANSWERED', message);
  }
}

/** What a transport reports to. */
export interface Link extends LineSink {
  readonly maxBytes: number;
  /** Where the server's messages end up, if that can be slow. */
  readonly outlet: Writable | undefined;
  awaits(id: Id): boolean;
  fail(id: Id, error: Unanswered): void;
  /** Text that is not a message. */
  printed(bytes: Buffer): void;
  ended(why: string): void;
}

export interface Transport {
  /** `tool` is the definition of the tool that is being called. */
  send(message: Message, text: string | Buffer, tool?: Fields): void;
  close(): Promise<void>;
}

export type Connect = (link: Link) => Transport;

export interface UpstreamOptions {
  maxBytes: number;
  outlet?: Writable;
  /** A request or a notification of the server's own. */
  onMessage(received: Received): void;
  onEnd?(why: string): void;
  warn(text: string): void;
}

export class Upstream implements Link {
  readonly maxBytes: number;
  readonly outlet: Writable | undefined;
  readonly #transport: Transport;
  readonly #waiting = new Map<Id, { resolve(reply: Received): void; reject(error: Unanswered): void }>();
  #endedBecause: string | undefined;

  constructor(
    connect: Connect,
    private readonly options: UpstreamOptions,
  ) {
    this.maxBytes = options.maxBytes;
    this.outlet = options.outlet;
    this.#transport = connect(this);
  }

  request(request: Request, tool?: Fields): Promise<Received> {
    return new Promise((resolve, reject) => {
      if (this.#endedBecause) throw new Unanswered(this.#endedBecause, false);
      this.#waiting.set(request.id, { resolve, reject });
      this.#transport.send(request, encode(request), tool);
    });
  }

  /** A notification, or a reply to the server. */
  send(message: Message, text: string | Buffer = encode(message)): void {
    if (!this.#endedBecause) this.#transport.send(message, text);
  }

  /** A request of the proxy's own, under an id that no client has. */
  async ask(method: string, params: Fields, milliseconds: number): Promise<Fields> {
    const id = `forewrit-${randomHex(8)}`;
    const late = (): void => this.fail(id, new Unanswered(`the server did not answer ${method} in time`));
    const timer = setTimeout(late, milliseconds);
    const { message } = await this.request({ id, method, params }).finally(() => clearTimeout(timer));
    if (isObject(message.result)) return message.result;
    throw new ForewritError('MCP-REFUSED', `the server refused ${method}: ${JSON.stringify(message.error?.message)}`);
  }

  async listTools(envelope: Fields, milliseconds: number): Promise<unknown[]> {
    const pages: unknown[] = [];
    for (let cursor: unknown, size = 0; pages.length < MAX_PAGES && size <= MAX_LIST_LENGTH;) {
      const { tools, nextCursor } = await this.ask('tools/list', { ...envelope, cursor }, milliseconds);
      const page = Array.isArray(tools) ? tools : [];
      // Some servers end their list with an empty cursor, and take that for its start.
      if (cursor === '' && isDeepStrictEqual(page, pages[0])) return pages.flat();
      pages.push(page);
      size += JSON.stringify(page).length;
      if (typeof nextCursor !== 'string') return pages.flat();
      cursor = nextCursor;
    }
    throw new ForewritError('MCP-REFUSED', "the server's list of tools is over the limit of 1,024 pages or 32 MiB");
  }

  async close(): Promise<void> {
    await this.#transport.close();
    this.ended('the connection was closed');
  }

  line(bytes: Buffer): void {
    if (bytes.length === 0) return;
    const message: Message | undefined = parseObject(bytes);
    const isReply = message !== undefined && ('result' in message || 'error' in message);
    if (!message || isReply === (typeof message.method === 'string')) {
      this.printed(bytes);
      // Whatever this is, no other reply will follow it.
      if (message && (isReply || message.method === undefined) && isId(message.id))
        this.fail(message.id, new Unanswered("the server's reply is not valid JSON-RPC"));
    } else if (isReply) {
      // Any other reply is dropped, so that a server cannot answer one request twice, the second time unchecked.
      this.#take(message.id)?.resolve({ message, bytes: flatten(bytes) });
    } else this.options.onMessage({ message, bytes: flatten(bytes) });
  }

  tooLong({ id, method }: Message): void {
    const problem = `the server's message is over the limit of ${this.maxBytes.toLocaleString('en-US')} bytes`;
    this.options.warn(`${problem}, which --max-reply sets`);
    if (!isId(id)) return;
    if (method === undefined) this.fail(id, new Unanswered(problem));
    else this.send(errorReply(id, ErrorCode.INVALID_REQUEST, problem));
  }

  printed(bytes: Buffer): void {
    if (bytes.length > 0) this.options.warn(`the server printed: ${bytes.subarray(0, MAX_PRINTED_BYTES)}`);
  }

  awaits(id: Id): boolean {
    return this.#waiting.has(id);
  }

  fail(id: Id, error: Unanswered): void {
    this.#take(id)?.reject(error);
  }

  ended(why: string): void {
    if (this.#endedBecause) return;
    this.#endedBecause = why;
    for (const id of [...this.#waiting.keys()]) this.fail(id, new Unanswered(why));
    this.options.onEnd?.(why);
  }

  #take(id: Message['id']) {
    const waiter = this.#waiting.get(id as Id);
    this.#waiting.delete(id as Id);
    return waiter;
  }
}
