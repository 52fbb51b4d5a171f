import type { Listing } from '../../portable/listing.js';
import { locate, trustOf } from '../verifying/locate.js';
import type { LogSource } from '../verifying/own-log.js';
import type { Segment } from '../verifying/segments.js';

/** All that can be served: the segments of the newest listing. No request ever names a path. */
export class Shelf {
  #source: LogSource | undefined;

  constructor(private readonly dir: string) {}

  /** Looks again, as `forewrit verify` would. A commit that a gate is in the middle of is left out. */
  async list(): Promise<Listing> {
    const located = await locate([], this.dir);
    const { source } = located;
    const { trustFile } = await trustOf(located).catch(async (error) => {
      await source.close();
      throw error;
    });
    const earlier = this.#source;
    this.#source = source;
    await earlier?.close();
    const segments = source.segments.map(({ name, size }) => ({ name, size }));
    return { trust: JSON.stringify(trustFile), segments, known: source.known, absent: source.absent };
  }

  segment(name: string): Segment | undefined {
    return this.#source?.segments.find((segment) => segment.name === name);
  }

  async close(): Promise<void> {
    await this.#source?.close();
  }
}
