// What the gate tells node:diagnostics_channel. Like the log, it holds only codes, numbers and names that are signed.
import { channel } from 'node:diagnostics_channel';

export const decisionChannel = channel('forewrit:decision');
export const commitChannel = channel('forewrit:commit');
export const modeChannel = channel('forewrit:mode');

export interface DecisionMessage {
  /** Null unless the manifest lists it. */
  operation: string | null;
  status: string;
  reason: string;
  receipt: string | null;
}

export interface CommitMessage {
  log: 'primary' | 'fallback' | null;
  calls: number;
  milliseconds: number;
}

export interface ModeMessage {
  ready: boolean;
  mode: string;
  reason: string | null;
  cause: string | null;
}
