// forewrit/valkey: spent nonces in Valkey or Redis, for dispatchers that share no disk.
import type { ConnectionOptions } from 'node:tls';
import type { Redis as Client } from 'iovalkey';
import { ForewritError } from '../../portable/errors.js';
import type { NonceStore } from '../ports.js';

/** With any other value, a restart or a lack of memory can lose a write that was acknowledged. */
const DURABLE = {
  appendonly: 'yes',
  appendfsync: 'always',
  'no-appendfsync-on-rewrite': 'no',
  'maxmemory-policy': 'noeviction',
};

/** Covers a pause between reading the clock and making a claim. */
const MARGIN_MS = 60_000;

const CLAIM_ALL_OR_NONE = `
if redis.call('EXISTS', unpack(KEYS)) > 0 then return 0 end
for _, key in ipairs(KEYS) do redis.call('SET', key, '1', 'PX', ARGV[1]) end
return 1`;

export type ValkeyOptions = ({ socket: string } | { host: string; port: number; tls: ConnectionOptions }) & {
  username?: string | undefined;
  password?: string | undefined;
  /** Goes before each key. With none, a gate nonce has the key that the specification gives it. */
  prefix?: string | undefined;
  /** For connecting, and for each command. By default 5,000. */
  timeoutMs?: number | undefined;
};

export interface ValkeyNonces extends NonceStore {
  /** Connects, and throws if the server would forget a nonce. Every claim does this too. */
  check(): Promise<void>;
  close(): void;
}

/** Connects at the first use, and again after a connection is lost. No command is ever sent twice. */
export function valkeyNonces(options: ValkeyOptions): ValkeyNonces {
  if (!('socket' in options ? options.socket : options.host && options.port && options.tls)) {
    throw new ForewritError('OPTION-INVALID', 'give either socket, or host, port and tls. Plain TCP is not offered');
  }
  let connection: Promise<Client> | undefined;

  function connected(): Promise<Client> {
    const forget = (): void => {
      if (connection === current) connection = undefined;
    };
    const current: Promise<Client> = connection ?? connect(options, forget);
    if (!connection) current.catch(forget);
    connection = current;
    return current;
  }

  return {
    check: async () => requireDurable(await connected()),

    async claim(nonces, until, now) {
      if (new Set(nonces).size < nonces.length) return false;
      if (nonces.length === 0) return true;
      const client = await connected();
      await requireDurable(client);
      const keys = nonces.map((nonce) => (options.prefix ?? '') + nonce);
      // A span, not a time, so that it does not matter whether the server's clock agrees with ours.
      const lifetime = Math.ceil(Math.max(until - now, 0)) + MARGIN_MS;
      return (await client.eval(CLAIM_ALL_OR_NONE, keys.length, ...keys, lifetime)) === 1;
    },

    close() {
      connection?.then((client) => client.disconnect()).catch(() => {});
      connection = undefined;
    },
  };
}

async function connect(options: ValkeyOptions, onEnd: () => void): Promise<Client> {
  const { Redis } = await import('iovalkey').catch((cause) => {
    throw new ForewritError('PACKAGE-MISSING', 'Valkey needs its client. Run `npm install iovalkey`', { cause });
  });
  const { username, password, timeoutMs = 5000 } = options;
  const client = new Redis({
    ...('socket' in options
      ? { path: options.socket }
      : {
          host: options.host,
          port: options.port,
          tls: { minVersion: 'TLSv1.3', ...options.tls, rejectUnauthorized: true },
        }),
    ...(username && { username }),
    ...(password && { password }),
    connectTimeout: timeoutMs,
    commandTimeout: timeoutMs,
    lazyConnect: true,
    retryStrategy: () => null,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
  });
  let firstError: Error | undefined;
  client.on('error', (error: Error) => {
    firstError ??= error;
  });
  client.on('end', onEnd);
  try {
    await client.connect();
    return client;
  } catch (error) {
    client.disconnect();
    const cause = firstError ?? (error as Error);
    throw new ForewritError('VALKEY-UNREACHABLE', `the nonce server cannot be reached: ${cause.message}`, { cause });
  }
}

async function requireDurable(client: Client): Promise<void> {
  const settings = Object.entries(DURABLE);
  const answers = await Promise.all(settings.map(([name]) => client.config('GET', name) as Promise<string[]>)).catch(
    (cause) => {
      const advice = 'It must allow CONFIG GET, to show that it keeps what it is given';
      throw new ForewritError(
        'VALKEY-UNCHECKED',
        `the nonce server did not give its settings (${cause.message}). ${advice}`,
        { cause },
      );
    },
  );
  const wrong = settings.filter(([, wanted], index) => answers[index]?.[1] !== wanted);
  if (wrong.length === 0) return;
  const advice = wrong.map(([name, wanted]) => `"${name} ${wanted}"`).join(' and ');
  throw new ForewritError(
    'VALKEY-FORGETFUL',
    `the nonce server could forget a spent nonce. Configure it with ${advice}`,
  );
}
