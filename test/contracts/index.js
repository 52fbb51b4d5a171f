// One contract for each port in hosts/node/ports.ts. harness.js says what they take.
import { logContract } from './log.js';
import { nonceContract } from './nonces.js';
import { latchContract, lockContract, stateContract } from './state.js';
import { blobsContract, casesContract, sessionContract } from './stores.js';

export { clockContract, signerContract } from './signer-and-clock.js';
export {
  blobsContract,
  casesContract,
  latchContract,
  lockContract,
  logContract,
  nonceContract,
  sessionContract,
  stateContract,
};

/** For a whole `Providers`. */
export function providerContracts(test, label, makeProviders) {
  const stream = [logContract, stateContract, latchContract, lockContract];
  for (const contract of [...stream, nonceContract, blobsContract, casesContract, sessionContract])
    contract(test, label, makeProviders);
}
