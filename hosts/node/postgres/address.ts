import type { Socket } from 'node:net';
import { ForewritError } from '../../portable/errors.js';

/** What may be said of a connection URL. */
export interface Address {
  /** Host, port and database. */
  shown: string;
  /** Takes the password out of a driver's message. */
  redact(text: string): string;
}

/** A connection to one of this machine's own addresses comes from that address, and a Unix socket has none. */
export function leavesMachine({
  remoteAddress,
  localAddress,
}: Pick<Socket, 'remoteAddress' | 'localAddress'>): boolean {
  return remoteAddress !== localAddress && !/^(::ffff:)?127\./.test(remoteAddress ?? '');
}

export function parseAddress(text: string): Address {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // A password with a bare "/", "?" or "#" parses as a host and a path, which messages would then show.
  const hasSpilled = url && `${url.pathname}${url.search}${url.hash}`.includes('@');
  if (!url || !/^postgres(ql)?:$/.test(url.protocol) || hasSpilled || /%(?![0-9a-f]{2})/i.test(text)) {
    const form = 'postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any of @ / ? # % in the password percent-encoded';
    throw new ForewritError('POSTGRES-URL-INVALID', `the PostgreSQL URL is not valid. Write it as ${form}`);
  }
  const decoded = new URLSearchParams(`p=${url.password.replace(/[+&]/g, encodeURIComponent)}`).get('p');
  const secrets = [url.password, decoded, url.searchParams.get('password')].filter(Boolean) as string[];
  return {
    shown: `${url.searchParams.get('host') ?? url.host}${url.pathname}`,
    redact: (message) => secrets.reduce((clean, secret) => clean.replaceAll(secret, '***'), message),
  };
}
