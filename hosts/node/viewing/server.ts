// Serves the viewer and one deployment's log to the person at this machine, and to nobody else.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ForewritError } from '../../portable/errors.js';
import { Shelf } from './shelf.js';

const LOOPBACK = '127.0.0.1';
const MAX_RANGE_BYTES = 64 << 20;

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "frame-ancestors 'none'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

export const VIEWER_FILE = new URL('../../../viewer.html', import.meta.url);

export interface ViewServer {
  /** It holds the token. */
  url: string;
  close(): Promise<void>;
}

type Answer = [status: number, type: string, body: string | Uint8Array];

const refusal = (status: number, text: string): Answer => [status, 'text/plain; charset=utf-8', text];

/** The page from disk may connect to nothing. This copy may connect to where it came from, and does. */
function servedPage(): string {
  const page = readFileSync(VIEWER_FILE, 'utf8');
  return page.replace("connect-src 'none'", "connect-src 'self'").replace(' data-empty', ' data-served');
}

export async function startViewServer(dir: string, port: number): Promise<ViewServer> {
  const page = servedPage();
  const token = Buffer.from(randomBytes(24).toString('base64url'));
  const shelf = new Shelf(dir);
  await shelf.list();

  async function answer({ method, url = '', headers }: IncomingMessage): Promise<Answer> {
    // A page elsewhere can point its own name at this address, but its requests then carry that name.
    if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(headers.host ?? '')) return refusal(403, 'this is not that host');
    const [, offered = '', path = '', query] = /^\/([^/]*)\/([^?]*)(?:\?(.*))?$/.exec(url) ?? [];
    const given = Buffer.from(offered);
    if (given.length !== token.length || !timingSafeEqual(given, token)) {
      return refusal(403, 'Open the whole address that `forewrit view` printed. It is new each time.');
    }
    if (method !== 'GET') return refusal(405, 'the viewer only reads');
    if (path === '') return [200, 'text/html; charset=utf-8', page];
    if (path === 'listing') return [200, 'application/json', JSON.stringify(await shelf.list())];

    const parameters = new URLSearchParams(query);
    const segment = path === 'segment' ? shelf.segment(parameters.get('name') ?? '') : undefined;
    if (!segment) return refusal(404, 'there is no such segment');
    const [start, end] = ['start', 'end'].map((name) => Number(parameters.get(name) ?? Number.NaN)) as [number, number];
    const length = Math.min(end, segment.size) - start;
    if (![start, end].every(Number.isSafeInteger) || start < 0 || length < 0 || length > MAX_RANGE_BYTES) {
      return refusal(400, 'start and end must give a range of at most 64 MiB in the segment');
    }
    return [200, 'application/octet-stream', await segment.read(start, length)];
  }

  const server = createServer(async (request, response) => {
    const [status, type, body] = await answer(request).catch((error: Error) => refusal(500, error.message));
    response.writeHead(status, { ...HEADERS, 'content-type': type, 'content-length': Buffer.byteLength(body) });
    response.end(body);
  });
  await once(server.listen(port, LOOPBACK), 'listening').catch(async (cause: NodeJS.ErrnoException) => {
    await shelf.close();
    const message = `port ${port} cannot be used (${cause.code}). Choose another, or leave out --port`;
    throw new ForewritError('PORT-UNAVAILABLE', message, { cause });
  });
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/${token}/`,
    async close() {
      server.close().closeAllConnections();
      await shelf.close();
    },
  };
}
