import { toUtf8 } from '../../portable/bytes.js';
import type { TrustFile } from '../../portable/formats.js';
import type { Layout } from '../layout.js';
import type { Providers } from '../ports.js';
import { standingOf } from '../published-trust.js';
import type { Disk } from './disk.js';
import { FileBlobs } from './file-blobs.js';
import { FileCases } from './file-cases.js';
import { FileLog } from './file-log.js';
import { FileSessions } from './file-sessions.js';
import { LocalNonces } from './local-nonces.js';
import { LocalLatch, LocalState } from './local-state.js';

export const statePath = (layout: Layout): string => `${layout.state}/state`;

/** Every provider, on files. `layout.state` must exist before anything is written. */
export function localProviders(disk: Disk, layout: Layout): Providers {
  const lockPath = `${layout.state}/lock`;
  return {
    state: new LocalState(disk, statePath(layout)),
    latch: new LocalLatch(disk, `${layout.state}/latch`),
    lock: { acquire: (milliseconds) => disk.lock(lockPath, milliseconds) },
    nonces: new LocalNonces(disk, `${layout.state}/nonces`),
    sessions: new FileSessions(new FileBlobs(disk, `${layout.state}/sessions`)),
    cases: new FileCases(disk, layout.cases),
    log: (stream, kind) => new FileLog(disk, layout[kind], stream, kind),
    artifacts: new FileBlobs(disk, `${layout.state}/artifacts`),
    history: new FileBlobs(disk, layout.history),
    waiting: new FileBlobs(disk, `${layout.state}/waiting`),
    salvage: new FileBlobs(disk, layout.salvage),
    publishTrust: (trust, replacesForeign = false) => writeTrust(disk, layout, trust, replacesForeign),
    close: async () => {},
  };
}

export const trustText = (trust: TrustFile): string => `${JSON.stringify(trust, null, 2)}\n`;

async function writeTrust(disk: Disk, layout: Layout, trust: TrustFile, replacesForeign: boolean): Promise<void> {
  const published = disk.read(layout.trust);
  const standing = published ? standingOf(published, trust) : 'older';
  if (standing === 'current' || (standing === 'foreign' && !replacesForeign)) return;
  await disk.makeFolder(layout.data, true);
  await disk.replace(layout.trust, toUtf8(trustText(trust)), true);
}
