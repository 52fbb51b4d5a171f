// What every replica of a deployment shares: nonces, session taints and blobs.
import { sha256Hex } from '../digest.js';
import type { Blobs, NonceStore, SessionStore } from '../ports.js';
import { plainBytes } from './files.js';
import type { Seat } from './seat.js';

/** Past this, `peek` knows nothing of the session that was used longest ago. Calls always ask the database. */
const MAX_REMEMBERED_SESSIONS = 65_536;

export type Shelf = 'artifacts' | 'history' | 'waiting' | 'salvage';

export class PostgresNonces implements NonceStore {
  constructor(private readonly seat: Seat) {}

  claim(nonces: string[], until: number, now: number): Promise<boolean> {
    return this.claimDigests(nonces.map(sha256Hex), until, now);
  }

  claimDigests(digests: string[], until: number, now: number): Promise<boolean> {
    return this.seat.callShared<boolean>('claim', digests, Math.ceil(until), Math.floor(now));
  }
}

export class PostgresBlobs implements Blobs {
  constructor(
    private readonly seat: Seat,
    private readonly shelf: Shelf,
  ) {}

  async get(name: string): Promise<Uint8Array | null> {
    const [row] = await this.seat.sql.rows<{ bytes: Buffer }>(
      'select bytes from forewrit.blobs where deployment = $1 and shelf = $2 and name = $3',
      [this.seat.deployment, this.shelf, name],
    );
    return row ? plainBytes(row.bytes) : null;
  }

  async put(name: string, bytes: Uint8Array): Promise<void> {
    await this.seat.callShared('put_blob', this.shelf, name, bytes);
  }

  list(): Promise<{ name: string; size: number }[]> {
    return this.seat.sql.rows(
      'select name, length(bytes) as size from forewrit.blobs where deployment = $1 and shelf = $2',
      [this.seat.deployment, this.shelf],
    );
  }

  async remove(name: string): Promise<void> {
    await this.seat.callShared('remove_blob', this.shelf, name);
  }
}

/** However many sessions a commit has, it reads them with one statement and adds to them with one. */
export class PostgresSessions implements SessionStore {
  readonly #remembered = new Map<string, string[]>();

  readonly #readTogether = gathering(async (names: string[]) => {
    const rows = await this.seat.sql.rows<{ name: string; taints: string[] }>(
      'select name, taints from forewrit.sessions where deployment = $1 and name = any($2)',
      [this.seat.deployment, names],
    );
    return new Map(rows.map(({ name, taints }) => [name, taints]));
  });

  readonly #addTogether = gathering((additions: [string, string[]][]) =>
    this.seat.callShared('add_taints', JSON.stringify(additions)),
  );

  constructor(private readonly seat: Seat) {}

  async read(name: string): Promise<string[]> {
    return this.#remember(name, (await this.#readTogether(name)).get(name) ?? []);
  }

  peek(name: string): string[] {
    return this.#remembered.get(name) ?? [];
  }

  async add(name: string, taints: string[]): Promise<void> {
    await this.#addTogether([name, taints]);
    this.#remember(name, [...this.peek(name), ...taints]);
  }

  async remove(name: string): Promise<void> {
    await this.seat.callShared('end_session', name);
    this.#remembered.delete(name);
  }

  #remember(name: string, taints: string[]): string[] {
    const sorted = [...new Set(taints)].sort();
    this.#remembered.delete(name);
    if (sorted.length > 0) this.#remembered.set(name, sorted);
    if (this.#remembered.size > MAX_REMEMBERED_SESSIONS)
      this.#remembered.delete(this.#remembered.keys().next().value as string);
    return sorted;
  }
}

/** The items that are given before the next microtask share one `run`. */
function gathering<Item, Result>(run: (items: Item[]) => Promise<Result>): (item: Item) => Promise<Result> {
  const items: Item[] = [];
  let result: Promise<Result>;
  return (item) => {
    if (items.push(item) === 1) result = Promise.resolve().then(() => run(items.splice(0)));
    return result;
  };
}
