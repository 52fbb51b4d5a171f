// Replays a deployment's segments on every core.
import type { KnownHead, TrustFile } from '../../portable/formats.js';
import { Replay, type ReplayReport, type ReplaySettings } from '../../portable/replay-log.js';
import { onEveryCore } from '../threads.js';
import { chunksFrom, type History } from './history.js';

/** A worker opens the deployment itself, later, so it is told which trust, heads and sizes count. */
export interface WorkerSetup {
  dir: string;
  archive: string | undefined;
  trustFile: TrustFile;
  known: KnownHead[];
  limit: number | undefined;
}

export interface WorkerTask {
  name: string;
  size: number;
}

export async function replayHistory(
  { trust, source, segments }: History,
  { dir, archive }: Pick<WorkerSetup, 'dir' | 'archive'>,
  settings: ReplaySettings = {},
): Promise<ReplayReport> {
  const replay = new Replay(trust, source, settings);
  // A listener needs every case here, and in order.
  if (settings.onSame) return replay.run();
  const { trustFile } = trust;
  const replayed = await onEveryCore(segments, {
    script: new URL('./replay-worker.js', import.meta.url),
    workerData: { dir, archive, trustFile, known: source.known, limit: settings.limit } satisfies WorkerSetup,
    here: ({ name, read, size }) => replay.replayFile(name, chunksFrom(read, size)),
    taskOf: ({ name, size }): WorkerTask => ({ name, size }),
    isLast: ({ scanned }) => scanned.fault !== null,
  });
  return replay.report(replayed);
}
