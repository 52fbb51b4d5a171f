// What protected state says of a log, wherever that state is. Reading it takes no lock and needs no addon.
import { requireState, sealedHeads } from '../evidence/state.js';
import { type FleetView, fleetView } from '../fleet.js';
import type { Layout } from '../layout.js';
import { statePath } from '../providers/local.js';
import { LocalState } from '../providers/local-state.js';
import { unlessMissing } from '../providers/real-disk.js';
import { readRange } from './segments.js';

export interface Protection extends FleetView {
  isFleet: boolean;
}

/** Undefined on a machine that has no state for the deployment. */
export async function readProtection(layout: Layout): Promise<Protection | undefined> {
  const fleet = await fleetView(layout);
  if (fleet) return { ...fleet, isFleet: true };
  const stored = readOnlyState(layout).read();
  if (!stored) return undefined;
  const { stream, floors } = requireState(stored);
  const rootDigest = floors['trust-root'].digest;
  return { known: sealedHeads(stream), rootDigest, segments: [], isFleet: false, close: async () => {} };
}

function readOnlyState(layout: Layout): LocalState {
  const refuse = (): never => {
    throw new Error('a verifier does not write protected state');
  };
  const read = (path: string, offset = 0, length = 0): Uint8Array | null =>
    unlessMissing(() => readRange(path, offset, length)) ?? null;
  return new LocalState({ read, overwrite: refuse, replace: refuse }, statePath(layout));
}
