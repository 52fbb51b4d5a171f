import type { Lease, Manifest, Rule } from '../../portable/payloads.js';
import { type Argument, argumentsByField } from './arguments.js';
import { compileCondition, inCanonicalOrder } from './conditions.js';
import { type Covered, resolveField } from './fields.js';
import type { Declared } from './manifest.js';
import { byUtf8, KnownNames } from './names.js';
import { type Clause, checkCanMatch, type Reach } from './never-matches.js';
import type { Place } from './place.js';
import type { Vocabulary } from './values.js';
import { always, CAPABILITIES } from './vocabulary.js';

export class RuleCompiler {
  private readonly args: Map<string, Map<string, Argument>>;
  private readonly vocabulary: Vocabulary;
  /** A set of operations is a bit mask, so that the work does not grow with agents times operations. */
  private readonly bits: Map<string, bigint>;
  private readonly leased = new Map<string, bigint>();

  /** `leases` is undefined if one of them is faulty; agents are then not checked. */
  constructor(
    private readonly declared: Declared,
    private readonly manifest: Manifest,
    private readonly leases: Lease[] | undefined,
    private readonly now: number,
  ) {
    const operations = Object.entries(manifest.operations);
    this.args = new Map(operations.map(([name, { args }]) => [name, argumentsByField(args)]));
    this.bits = new Map([...declared.operations.names].map((name, index) => [name, 1n << BigInt(index)]));
    for (const lease of leases ?? []) {
      const mask = this.mask(lease.operations);
      for (const agent of lease.agents) this.leased.set(agent, (this.leased.get(agent) ?? 0n) | mask);
    }
    this.vocabulary = {
      taint: declared.taints,
      capability: new KnownNames('capability', CAPABILITIES),
      agent: leases && new KnownNames('agent', this.leased.keys(), 'An agent is known once a lease names it.'),
    };
  }

  compile(section: Place): Rule[] {
    const rules = section.compileEntries((place, id) => this.rule(place, id));
    return rules.map(([, rule]) => rule).sort((a, b) => byUtf8(a.id, b.id));
  }

  private rule(place: Place, id: string): Rule {
    const has = (key: string) => place.at(key).value !== undefined;
    const operations = has('operations') ? this.declared.operations.readAll(place.at('operations')) : undefined;
    const match = has('any') ? 'any' : 'all';
    if (has('all') && has('any')) {
      place.at('any').reportKey(`${place.owner} has both all and any.`, 'Keep one group, or write two rules.');
    } else if (!has(match) && !operations) {
      place.report(`${place.owner} has no operations and no conditions.`, 'Add operations, all or any.');
    }
    const names = operations ?? [...this.declared.operations.names];
    const isKnown = !place.at('operations').isFaulty && names.every((name) => this.args.has(name));
    const covered: Covered | undefined = isKnown
      ? names.map((name) => [name, this.args.get(name) ?? new Map()])
      : undefined;
    const clauses = this.clauses(place.at(match), covered);
    if (covered) checkCanMatch(clauses, match, this.reach(names));
    const conditions = has(match) ? inCanonicalOrder(clauses.map(({ condition }) => condition)) : [always()];
    return {
      id,
      effect: place.at('effect').value as Rule['effect'],
      ...(operations && { operations }),
      match,
      conditions,
    };
  }

  private clauses(group: Place, covered: Covered | undefined): Clause[] {
    return group.items().flatMap((place) => {
      const field = resolveField(place.at('field'), covered);
      const condition = field && compileCondition(place, field, this.vocabulary);
      return field && condition ? [{ place, field, condition }] : [];
    });
  }

  private reach(operations: string[]): Reach {
    const mask = this.mask(operations);
    const capabilities = new Set(operations.map((name) => this.manifest.operations[name]?.capability));
    return {
      now: this.now,
      capabilities: CAPABILITIES.filter((capability) => capabilities.has(capability)),
      isLeasedTo: (agent) => !this.leases || ((this.leased.get(agent) ?? 0n) & mask) !== 0n,
    };
  }

  private mask(operations: string[]): bigint {
    return operations.reduce((mask, name) => mask | (this.bits.get(name) ?? 0n), 0n);
  }
}
