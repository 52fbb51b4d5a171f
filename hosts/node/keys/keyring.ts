import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Grant } from '../../portable/formats.js';
import type { Signer } from '../../portable/signer.js';
import type { Keyring } from '../ports.js';
import type { AgentKeys } from '../signers/agent-keys.js';
import { keyFileSigner } from './key-signer.js';

/** The name holds part of the public key, so a new key never overwrites the one that it replaces. */
export function keyPath(folder: string, { name, key }: Pick<Grant, 'name' | 'key'>): string {
  return join(folder, `${name.replaceAll('/', '_')}-${key.slice(0, 8)}.pem`);
}

export const isServiceGrant = (grant: Grant): boolean =>
  grant.roles.includes('receipt-signer') || grant.recovery === 'unattended';

/** The given signers, then an agent's, then the service keys in a folder. It never uses a person's key. */
export function serviceKeyring(
  folder: string,
  given: readonly (Signer | undefined)[] = [],
  agent?: AgentKeys,
): Keyring {
  return (grant) => {
    if (!isServiceGrant(grant)) return undefined;
    const injected = given.find((signer) => signer?.publicKey === grant.key) ?? agent?.find(grant.key);
    if (injected || !existsSync(keyPath(folder, grant))) return injected;
    try {
      const signer = keyFileSigner(keyPath(folder, grant));
      return signer.publicKey === grant.key ? signer : undefined;
    } catch {
      // Health reports the key as missing, and says how to replace it.
      return undefined;
    }
  };
}
