import { on } from 'node:events';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { Replay, type ReplayedFile } from '../../portable/replay-log.js';
import { Trust } from '../../portable/trust.js';
import type { WorkerReply } from '../threads.js';
import { chunksFrom, prunedMeanwhile, withHistory } from './history.js';
import type { WorkerSetup, WorkerTask } from './replay-history.js';

const port = parentPort as MessagePort;
const { dir, archive, trustFile, known, limit } = workerData as WorkerSetup;

await withHistory(dir, archive, async (history) => {
  const trust = await Trust.load(history.trust.platform, JSON.stringify(trustFile));
  const replay = new Replay(trust, { ...history.source, known }, { limit });
  const reads = new Map(history.segments.map(({ name, read }) => [name, read]));
  for await (const [{ name, size }] of on(port, 'message') as AsyncIterable<[WorkerTask]>) {
    const read = reads.get(name) ?? prunedMeanwhile(name);
    const result = await replay.replayFile(name, chunksFrom(read, size));
    port.postMessage({ result } satisfies WorkerReply<ReplayedFile>);
  }
});
