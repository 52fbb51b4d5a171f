import type { Capability, Condition, Operator, ScalarType } from '../../portable/payloads.js';

export const CAPABILITIES: Capability[] = ['read', 'write', 'disclose', 'transform', 'communicate', 'execute'];

export const TYPES: ScalarType[] = ['integer', 'number', 'boolean', 'string', 'path', 'host', 'email', 'opaque'];

export const BUILT_IN_TAINTS: string[] = [
  'untrusted',
  'sensitive',
  'secret',
  'private-network',
  'executable',
  'critical',
  'authority-injection',
  'malformed',
  'uninspectable',
];

export const OPERATORS: Operator[] = [
  'equals',
  'not-equals',
  'in',
  'not-in',
  'above',
  'below',
  'between',
  'has',
  'under',
  'not-under',
  'overlaps',
];

export const WEEKDAYS: string[] = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];

/** Every call carries this taint, so a rule with no conditions needs no form of its own. */
export const always = (): Condition => ({ field: 'taints', operator: 'has', values: ['untrusted'] });
