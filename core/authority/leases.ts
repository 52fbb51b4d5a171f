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
  private readonly subjects: Names | null;
  private readonly operations: OperationSet;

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

  covers(operation: i32, subject: Span | null): bool {
    if (!this.operations.has(operation)) return false;
    const subjects = this.subjects;
    return subjects === null || (subject !== null && subjects.has(subject));
  }

  validAt(time: i64): bool {
    return !this.revoked && time < this.expires;
  }
}

/** The leases of a policy, indexed by agent. */
@final
export class Leases {
  readonly agents: Names;
  private readonly byAgent: Lease[][] = [];

  constructor(leases: Json, manifest: Manifest, revoked: Names) {
    const all: Lease[] = [];
    const agents: Span[] = [];
    if (leases.size > MAX_LEASES) reject('the policy is over the limit of 4,096 leases');
    for (let item = leases.first; item !== null && all.length < MAX_LEASES; item = item!.next) {
      const lease = new Lease(item, manifest, revoked);
      all.push(lease);
      for (let i = 0; i < lease.agents.count; i++) agents.push(lease.agents.sorted[i]);
    }
    this.agents = new Names(agents);
    for (let i = 0; i < this.agents.count; i++) this.byAgent.push([]);
    for (let i = 0; i < all.length; i++) {
      const named = all[i].agents.sorted;
      for (let j = 0; j < named.length; j++) this.byAgent[this.agents.indexOf(named[j])].push(all[i]);
    }
  }

  /** The first valid lease that covers the call; failing that, one that would if it had not ended. */
  find(agent: i32, operation: i32, subject: Span | null, time: i64): Lease | null {
    const held = this.byAgent[agent];
    let ended: Lease | null = null;
    for (let i = 0; i < held.length; i++) {
      const lease = unchecked(held[i]);
      if (!lease.covers(operation, subject)) continue;
      if (lease.validAt(time)) return lease;
      if (ended === null || lease.revoked) ended = lease;
    }
    return ended;
  }
}
