// Verifies and indexes one file at a time, off the page's thread.
import type { KnownHead } from '../../portable/formats.js';
import type { Trust } from '../../portable/trust.js';
import { openTrust } from '../../portable/verify-log.js';
import type { Source } from '../files/source.js';
import { platformOf } from './platform.js';
import { type ScannedSource, scanSource } from './scan-source.js';

export interface Job {
  wasm: Uint8Array<ArrayBuffer>;
  trust: string;
  known: KnownHead[];
  quick: boolean;
  source: Source;
}

export type Reply = { progress: number } | { result: ScannedSource } | { error: string };

const reply = (message: Reply, transfer: Transferable[] = []): void => self.postMessage(message, { transfer });

/** A worker lives for one pass, and so serves one trust file. */
let opened: Promise<Trust> | undefined;

self.onmessage = async ({ data: { wasm, trust, known, quick, source } }: MessageEvent<Job>) => {
  try {
    opened ??= platformOf(wasm).then((platform) => openTrust(platform, { trust }));
    const onProgress = (progress: number): void => reply({ progress });
    const result = await scanSource(await opened, source, { known, quick, onProgress });
    const arrays = [...Object.values(result.rows.columns), result.rows.digests];
    reply(
      { result },
      arrays.map(({ buffer }) => buffer),
    );
  } catch (error) {
    reply({ error: (error as Error).message });
  }
};
