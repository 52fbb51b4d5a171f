// Scans segments on every core.
import type { KnownHead, TrustFile } from '../../portable/formats.js';
import type { Scanned } from '../../portable/scan.js';
import type { Trust } from '../../portable/trust.js';
import { onEveryCore } from '../threads.js';
import { scanSegment } from './scan-segment.js';
import type { Segment } from './segments.js';

export interface ScanSettings {
  known: KnownHead[];
  quick: boolean;
}

export interface WorkerSetup extends ScanSettings {
  module: WebAssembly.Module;
  trustFile: TrustFile;
}

export type WorkerTask = Required<Pick<Segment, 'name' | 'path' | 'size'>>;

/** In the order given, up to the first segment that has a fault. */
export function scanSegments(
  trust: Trust,
  segments: Segment[],
  settings: ScanSettings,
  onProgress?: (bytes: number) => void,
): Promise<Scanned[]> {
  return onEveryCore(segments, {
    script: new URL('./scan-worker.js', import.meta.url),
    workerData: { ...settings, module: trust.platform.module, trustFile: trust.trustFile } satisfies WorkerSetup,
    here: (segment) => scanSegment(trust, segment, { ...settings, onProgress }),
    taskOf: ({ name, path, size }): WorkerTask | undefined => (path === undefined ? undefined : { name, path, size }),
    isLast: ({ fault }) => fault !== null,
    onProgress,
  });
}
