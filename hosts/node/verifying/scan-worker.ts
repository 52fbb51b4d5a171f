import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { Scanned } from '../../portable/scan.js';
import { Trust } from '../../portable/trust.js';
import { checkNow } from '../signatures.js';
import type { WorkerReply } from '../threads.js';
import { scanSegment } from './scan-segment.js';
import type { WorkerSetup, WorkerTask } from './scan-segments.js';
import { fileSegment } from './segments.js';

const port = parentPort as MessagePort;
const reply = (message: WorkerReply<Scanned>): void => port.postMessage(message);
const { module, trustFile, known, quick } = workerData as WorkerSetup;
// Every core has a thread already, so the pool would only add trips.
const trust = await Trust.load({ module, check: checkNow }, JSON.stringify(trustFile));

port.on('message', async ({ name, path, size }: WorkerTask) => {
  const onProgress = (progress: number): void => reply({ progress });
  reply({ result: await scanSegment(trust, { ...fileSegment(path, size), name }, { known, quick, onProgress }) });
});
