// What `forewrit/verify` offers, on whichever platform a host supplies.
import { Core } from './core.js';
import {
  type AuthorizationInput,
  type AuthorizationVerdict,
  checkAuthorizationOn,
} from './dispatch/check-authorization.js';
import type { LogVerdict } from './log-verdict.js';
import { type ReceiptVerdict, type VerifyReceiptOptions, verifyReceiptOn } from './proof.js';
import { type ReplayOptions, type ReplayReport, replayOn } from './replay.js';
import type { Platform } from './trust.js';
import { type VerifyLogOptions, verifyLogOn } from './verify-log.js';

export type { FaultKind, LogFault } from './faults.js';
export type { Case, KnownHead, Receipt, TrustFile } from './formats.js';
export type {
  AuthorizationInput,
  AuthorizationVerdict,
  LogVerdict,
  ReceiptVerdict,
  ReplayOptions,
  ReplayReport,
  VerifyLogOptions,
  VerifyReceiptOptions,
};

export function verifierOn(platform: () => Platform | Promise<Platform>) {
  let core: Core | undefined;
  return {
    /** Gives a verdict on any log. It throws only where it has nothing to judge by, such as an unusable trust file. */
    verifyLog: async (options: VerifyLogOptions): Promise<LogVerdict> => verifyLogOn(await platform(), options),

    verifyReceipt: async (options: VerifyReceiptOptions): Promise<ReceiptVerdict> =>
      verifyReceiptOn(await platform(), options),

    replay: async (options: ReplayOptions): Promise<ReplayReport> => replayOn(await platform(), options),

    checkAuthorization: async (input: AuthorizationInput): Promise<AuthorizationVerdict> =>
      checkAuthorizationOn(await platform(), input),

    /** The RFC 8785 form of a JSON text. It throws at a duplicate key, and at a plain integer whose digits would change. */
    async canonicalize(json: Uint8Array | string): Promise<Uint8Array> {
      core ??= new Core((await platform()).module);
      return core.run('canonicalize', json)[0].slice();
    },
  };
}
