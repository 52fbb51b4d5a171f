import { Span } from '../bytes';
import { closed, countOf, has, namesOf, textsOf } from '../fields';
import { Json } from '../json/value';
import { isName, Names } from '../names';
import { reject } from '../problem';
import { Manifest } from './manifest';
import { OperationSet } from './operation-set';

const MAX_LEASES: i32 = 4096;

@final
export class Lease {
  readonly name: Span;
  readonly agents: Names;
  readonly expires: i64;
  readonly revoked: bool;
  readonly subjects: Names | null;
  readonly operations: OperationSet;

  constructor(lease: Json, manifest: Manifest, revoked: Names) {
    this.name = lease.key;
    this.agents = namesOf(lease, 'agents');
    this.expires = countOf(lease, 'expires');
    this.revoked = revoked.has(lease.key);
    this.subjects = has(lease, 'subjects') ? new Names(textsOf(lease, 'subjects')) : null;
    this.operations = manifest.setOf(lease);
    closed(lease, 'agents expires operations subjects');
    if (!isName(this.name)) reject('a lease has a name that is not valid');
  }

  validAt(time: i64): bool {
    return !this.revoked && time < this.expires;
  }
}

/** Leases by the texts that they name, each list in the policy's order. */
@final
class LeaseIndex {
  private readonly lists: Lease[][] = [];
  private readonly none: Lease[] = [];

  constructor(readonly names: Names) {
    for (let i = 0; i < names.count; i++) this.lists.push([]);
  }

  add(lease: Lease, named: Names): void {
    for (let i = 0; i < named.count; i++) this.lists[this.names.indexOf(named.sorted[i])].push(lease);
  }

  of(name: Span): Lease[] {
    const index = this.names.indexOf(name);
    return index < 0 ? this.none : this.lists[index];
  }
}

/** The leases of a policy, indexed so that a call does not pay for those of other agents or other subjects. */
@final
export class Leases {
  readonly agents: Names;
  /** By agent, those that are for any subject. */
  private readonly general: LeaseIndex;
  /** Those that name subjects, both ways. */
  private readonly byAgent: LeaseIndex;
  private readonly bySubject: LeaseIndex;

  constructor(leases: Json, manifest: Manifest, revoked: Names) {
    const all: Lease[] = [];
    const agentTexts: Span[] = [];
    const subjectTexts: Span[] = [];
    if (leases.size > MAX_LEASES) reject('the policy is over the limit of 4,096 leases');
    for (let item = leases.first; item !== null && all.length < MAX_LEASES; item = item!.next) {
      const lease = new Lease(item, manifest, revoked);
      all.push(lease);
      gather(agentTexts, lease.agents);
      gather(subjectTexts, lease.subjects);
    }
    const agents = new Names(agentTexts);
    this.agents = agents;
    this.general = new LeaseIndex(agents);
    this.byAgent = new LeaseIndex(agents);
    this.bySubject = new LeaseIndex(new Names(subjectTexts));
    for (let i = 0; i < all.length; i++) {
      const subjects = all[i].subjects;
      (subjects === null ? this.general : this.byAgent).add(all[i], all[i].agents);
      if (subjects !== null) this.bySubject.add(all[i], subjects);
    }
  }

  /** The first valid lease that covers the call, those that name its subject first; failing that, one that has ended. */
  find(agent: Span, operation: i32, subject: Span | null, time: i64): Lease | null {
    let found: Lease | null = null;
    if (subject !== null) {
      const ofAgent = this.byAgent.of(agent);
      const ofSubject = this.bySubject.of(subject);
      const candidates = ofAgent.length < ofSubject.length ? ofAgent : ofSubject;
      for (let i = 0; i < candidates.length; i++) {
        const lease = unchecked(candidates[i]);
        if (lease.operations.has(operation) && lease.agents.has(agent) && lease.subjects!.has(subject))
          found = better(found, lease, time);
      }
    }
    const general = this.general.of(agent);
    for (let i = 0; i < general.length; i++) {
      if (unchecked(general[i]).operations.has(operation)) found = better(found, unchecked(general[i]), time);
    }
    return found;
  }
}

/** A valid lease before one that has ended, and a revoked one before one that only expired. */
function better(found: Lease | null, next: Lease, time: i64): Lease {
  if (found === null) return next;
  return !found.validAt(time) && (next.revoked || next.validAt(time)) ? next : found;
}

function gather(texts: Span[], names: Names | null): void {
  for (let i = 0; names !== null && i < names.count; i++) texts.push(names!.sorted[i]);
}
