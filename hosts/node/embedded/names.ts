// What the gate's names are called in the formats of the execution gate, whose identifiers allow few characters.
import type { Service } from '../../portable/payloads.js';
import { sha256Hex } from '../digest.js';

/** A remote executor must name it without being told. `action_id` and the execution context bind the exact release. */
export const POLICY_VERSION = 'forewrit.1';

/** The registry is signed ahead of any call, so it cannot list every subject. The `action_id` binds the real one. */
export const UNLISTED_SUBJECT = 'subject:unlisted';

export const IDENTIFIER = /^[A-Za-z0-9._:-]{1,256}$/;

/** No two texts give the same identifier. */
export const identifierOf = (text: string): string =>
  /^[A-Za-z0-9._-]{1,128}$/.test(text) ? text : `sha256:${sha256Hex(text)}`;

/** Approvers, agents, subjects and delegates share these, so the core sees when a requester is also an approver. */
export const partyId = (name: string): string => `party:${identifierOf(name)}`;

export const serviceId = (service: Service): string => `service:${service}`;

export const remoteIds = (profile: string) => ({ observer: `${profile}.observer`, executor: `${profile}.executor` });

export const roleId = (profile: string, role: string): string => `${profile}:${role}`;
