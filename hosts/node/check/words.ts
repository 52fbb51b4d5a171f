// Why a call got its verdict, for the person who wrote the policy.
import { Reason } from '../../../core/codes.js';
import type { Draft, Shape } from '../../portable/payloads.js';
import { leavesOf } from '../gate/normal-forms.js';
import { formatTime } from '../policy/dates.js';
import { listed, quoted, suggestion } from '../policy/wording.js';
import { agentsOf, type Finding, type TrialCall } from './trial.js';

const TYPE_WORDS: Record<string, string> = {
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  string: 'text',
  path: 'an absolute path, or a relative one if the operation has a base',
  host: 'a host name or an address',
  email: 'one email address',
};

export function explainFinding(draft: Draft, call: TrialCall, finding: Finding): string {
  const { operation } = call;
  const { argument = '', lease = '', reason, rules, verdict } = finding;
  const shape = Object.hasOwn(draft.manifest.operations, operation) && draft.manifest.operations[operation]?.args;
  const leaves = shape ? leavesOf(shape, 'args') : [];
  const deciding = draft.rules.filter(({ id, effect }) => effect === verdict && rules.includes(id)).map(({ id }) => id);
  const matching = deciding.length > 1 ? `Rules ${listed(deciding, 'and')} match` : `Rule ${deciding[0]} matches`;
  switch (reason) {
    case Reason.ALLOWED:
      return `Lease ${lease} covers the call, and no rule matches.`;
    case Reason.APPROVALS_NEEDED:
      return `The call would wait for the approvals of ${draft.manifest.operations[operation]?.approval}.`;
    case Reason.RULE_ASK:
      return `${matching}, so the call would wait for a person.`;
    case Reason.RULE_DENY:
    case Reason.RULE_QUARANTINE:
      return `${matching}.`;
    case Reason.OPERATION_UNKNOWN:
      return `The policy has no operation ${quoted(operation)}. ${suggestion(operation, Object.keys(draft.manifest.operations))}`.trimEnd();
    case Reason.LEASE_MISSING:
      return explainMissingLease(draft, call);
    case Reason.LEASE_EXPIRED:
      return `Lease ${lease} ends at ${formatTime(draft.leases[lease]?.expires ?? 0)}.`;
    case Reason.ARGUMENT_MISSING:
      return `${argument} is required, and the call lacks it.`;
    case Reason.ARGUMENT_UNDECLARED: {
      const names = leaves.map(({ field }) => field.slice('args.'.length));
      return `${operation} does not declare ${argument}. ${suggestion(argument.slice('args.'.length), names)}`.trimEnd();
    }
    case Reason.ARGUMENT_TYPE:
      return `${argument} must be ${shape ? typeWords(shape, 'args', argument) : 'of another type'}.`;
    case Reason.CRITICAL_TAINT:
      return 'The input has a critical taint. No policy can allow that.';
    case Reason.EXECUTABLE_CONTENT:
      return 'Executable content is given to an execute operation. No policy can allow that.';
    case Reason.RESERVED_OPERATION:
      return 'That name is reserved for the gate itself. No policy can allow it.';
    case Reason.GATE_FILES:
      return "A path overlaps the gate's own files. No policy can allow that.";
    default:
      return `The gate cannot take this call${finding.problem ? `: ${finding.problem}` : ''}.`;
  }
}

function typeWords(shape: Shape, field: string, wanted: string): string | undefined {
  if (shape.type === 'list') {
    const items = typeWords(shape.items, `${field}[]`, field === wanted ? `${field}[]` : wanted);
    return field === wanted ? `a list, each item ${items}` : items;
  }
  if (shape.type !== 'object') return field === wanted ? (TYPE_WORDS[shape.type] ?? 'any value') : undefined;
  if (field === wanted) return 'an object';
  return Object.entries(shape.fields)
    .map(([name, member]) => typeWords(member, `${field}.${name}`, wanted))
    .find(Boolean);
}

function explainMissingLease(draft: Draft, { agent, operation, subject }: TrialCall): string {
  const agents = agentsOf(draft);
  if (!agents.includes(agent))
    return `No lease names the agent ${quoted(agent)}. ${suggestion(agent, agents)}`.trimEnd();
  const [name] =
    Object.entries(draft.leases).find(
      ([, lease]) => lease.agents.includes(agent) && lease.operations.includes(operation),
    ) ?? [];
  if (name === undefined) return `No lease lets ${agent} call ${operation}.`;
  return `Lease ${name} is only for the subjects that it lists, and ${subject === undefined ? 'the call names none' : `${quoted(subject)} is not one`}.`;
}
