// The prefix and the agent, which may be left out where the policy has only one.
import type { Authority } from '../../portable/authority.js';
import { ForewritError } from '../../portable/errors.js';
import { belongsTo } from './names.js';

export const prefixesOf = ({ release }: Authority): string[] => Object.keys(release.adapter.body.payload.servers ?? {});

export function choosePrefix(authority: Authority, given: string | undefined): string {
  const known = prefixesOf(authority);
  if (known.length > 0) return choose('--prefix', 'pinned MCP server', known, given);
  throw new ForewritError(
    'MCP-NOT-PINNED',
    'the policy has no MCP server. Run `forewrit mcp init` with this one first',
  );
}

export function chooseAgent({ release }: Authority, prefixes: string[], given: string | undefined): string {
  const leases = Object.values(release.policy.body.payload.leases).filter(({ operations }) =>
    operations.some((operation) => prefixes.some((prefix) => belongsTo(prefix, operation))),
  );
  return choose('--agent', 'leased MCP agent', [...new Set(leases.flatMap(({ agents }) => agents))], given);
}

function choose(flag: string, noun: string, known: string[], given: string | undefined): string {
  const chosen = given ?? (known.length === 1 ? known[0] : undefined);
  if (chosen !== undefined && known.includes(chosen)) return chosen;
  const choices =
    known.length > 0 ? `Give ${flag} one of: ${known.join(', ')}` : 'Add one to forewrit.yaml, and publish';
  if (given === undefined && known.length > 1)
    throw new ForewritError('USAGE', `the policy has more than one ${noun}. ${choices}`);
  const named = given === undefined ? '' : ` named ${JSON.stringify(given)}`;
  throw new ForewritError('USAGE', `the policy has no ${noun}${named}. ${choices}`);
}
