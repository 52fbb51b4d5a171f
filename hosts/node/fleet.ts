// Whether a deployment keeps its state in PostgreSQL. For one that does not, nothing of postgres/ is loaded.
import { existsSync } from 'node:fs';
import { ForewritError } from '../portable/errors.js';
import type { SealedHead } from '../portable/formats.js';
import { configured, type Layout } from './layout.js';

export const URL_VARIABLE = 'FOREWRIT_POSTGRES_URL';
const URL_FILE = 'postgres-url';

export interface FleetView {
  /** The protected heads of every stream that was ever registered. */
  known: SealedHead[];
  /** The digest in the `trust-root` floor. */
  rootDigest: string;
  /** Those that the database holds, under the names that their files would have. */
  segments: { name: string; size: number; read(offset: number, length: number): Promise<Uint8Array> }[];
  close(): Promise<void>;
}

/** This machine's place in a fleet. */
export interface Replica {
  name: string;
  /** Host, port and name. */
  database: string;
  keepsLogs: boolean;
  /** Whether its role has an owner's power to move state back, in whatever way. */
  ownsSchema(): Promise<boolean>;
}

/** Says which replica this machine is. */
export const seatPath = (layout: Layout): string => `${layout.state}/replica.json`;

/** Says the same of the project's folder, in case the machine's state folder is lost. */
export const markerPath = (layout: Layout): string => `${layout.data}/in-postgres`;

export const configuredUrl = (layout: Layout): string | undefined => configured(layout, URL_VARIABLE, URL_FILE);

export function urlMissing(problem: string, layout?: Layout): ForewritError {
  const orFile = layout ? `, or put the URL in ${layout.keys}/${URL_FILE}` : '';
  return new ForewritError('POSTGRES-URL-MISSING', `${problem}. Set ${URL_VARIABLE}${orFile}`);
}

/** Undefined only for a local deployment. One that has been in PostgreSQL never falls back to local state. */
export function postgresUrl(layout: Layout, given?: string): string | undefined {
  const url = given ?? configuredUrl(layout);
  if (url !== undefined || !(existsSync(seatPath(layout)) || existsSync(markerPath(layout)))) return url;
  throw urlMissing('this deployment keeps its state in PostgreSQL, and no URL is configured', layout);
}

/** Undefined for a local deployment, and for a copy of a replica's folder on a machine that has no URL. */
export async function fleetView(layout: Layout): Promise<FleetView | undefined> {
  const url = existsSync(seatPath(layout)) ? postgresUrl(layout) : configuredUrl(layout);
  return url === undefined ? undefined : (await import('./postgres/view.js')).viewOf(url, layout.deployment);
}
