// `forewrit verify` on an approval bundle: one request's folder in an inbox, with `control` beside that inbox.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type AuthorizationVerdict, checkAuthorizationOn } from '../../portable/dispatch/check-authorization.js';
import { ForewritError } from '../../portable/errors.js';
import { requireRoot } from '../../portable/verify-log.js';
import { sha256Hex } from '../digest.js';
import { readControlFolder, readInbox } from '../dispatch/folders.js';
import { CONTROL } from '../dispatch/formats.js';
import { nodePlatform } from '../platform.js';
import { DATE_FORMS, parseDate } from '../policy/dates.js';

export interface BundleVerdict extends AuthorizationVerdict {
  requestId: string;
  at: string;
  /** SHA-256 of the file of the key that the control documents rest on. */
  fingerprint: string;
}

export interface BundleOptions {
  /** The control folder. */
  trust?: string | undefined;
  root?: string | undefined;
  at?: string | undefined;
}

export const isBundle = (path: string): boolean => existsSync(join(path, 'action-plan.json'));

export async function verifyBundle(path: string, { trust, root, at }: BundleOptions): Promise<BundleVerdict> {
  const time = at === undefined ? Date.now() : parseDate(at, 'first');
  if (time === undefined) throw new ForewritError('USAGE', `--at takes ${DATE_FORMS}`);
  const [inbox, requestId] = [dirname(resolve(path)), basename(resolve(path))];
  const control = trust ?? join(dirname(inbox), 'control');
  const files = { ...readControlFolder(control), ...readInbox(inbox, requestId) };
  const rootKey = files[CONTROL.root];
  if (!(rootKey instanceof Uint8Array))
    throw new ForewritError('TRUST-MISSING', `${control} has no trust-root.pub. Name the control folder with --trust`);
  const fingerprint = sha256Hex(rootKey);
  requireRoot([fingerprint], root);
  const now = new Date(time).toISOString();
  return {
    ...(await checkAuthorizationOn(nodePlatform(), { files, requestId, now })),
    requestId,
    at: now,
    fingerprint,
  };
}
