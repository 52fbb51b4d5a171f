import { parseUtf8 } from './bytes.js';
import type { Core } from './core.js';

/** What one log holds, measured from its protected tail. */
export interface LogFindings {
  position: 'reaches' | 'behind' | 'faulty';
  commits: ('ordinary' | 'exit')[];
  tornBytes: number;
  /** Whether the bytes after the valid commits span more than one commit could. */
  overrun: boolean;
}

export interface Findings {
  stateMissing?: boolean;
  latched: string | null;
  floorMismatch: boolean;
  /** settled: state and latch agree on the last exit. authorized: state holds the exit for the latch that is set. */
  exit: 'settled' | 'authorized' | 'none';
  primary: LogFindings;
  fallback: LogFindings;
}

export type RecoveryPlan =
  | { action: 'none' | 'clear'; attended: false; cause?: undefined }
  | { action: 'adopt' | 'new-stream'; attended: boolean; cause: string };

export function planRecovery(core: Core, findings: Findings): RecoveryPlan {
  return parseUtf8<RecoveryPlan>(core.run('plan_recovery', JSON.stringify(findings))[0]);
}
