import type { SealedHead } from './formats.js';

/** What `forewrit view` tells the viewer of a deployment, at one moment. */
export interface Listing {
  /** The text of the trust file. */
  trust: string;
  segments: { name: string; size: number }[];
  /** The heads in protected state. */
  known: SealedHead[];
  /** The logs of a fleet that are neither on this machine nor in the database. */
  absent: string[];
}
