import { accessSync, constants } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Coordinator } from '../evidence/coordinator.js';
import { caseFileName } from '../providers/file-cases.js';

/** Why the next case could not be written, if it could not. It creates nothing, since a gate may be another user's. */
export function obstacleToCases(folder: string, coordinator: Coordinator): unknown {
  const { store, segment } = coordinator.followers.primary.cursor.head;
  for (let path = join(folder, caseFileName(store, segment, coordinator.now())); ; path = dirname(path)) {
    try {
      return accessSync(path, constants.W_OK);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') return error;
    }
  }
}
