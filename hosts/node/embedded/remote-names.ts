import { POLICY_VERSION, remoteIds } from './names.js';
import { argumentsOf } from './papers.js';

/** What the servers of a profile's remote provider must know of the gates that call them. */
export const gateProvider = (profile: string) => ({
  ...remoteIds(profile),
  policyVersion: () => POLICY_VERSION,
  argumentsOf,
});
