// What every schedule starts from, made once: keys, a few releases, and the disk of a deployment that was just set up.
import { compilePolicy } from '../../dist/hosts/node/policy/compile.js';
import { Core } from '../../dist/hosts/portable/core.js';
import { seeded } from '../support/random.js';
import { SECRET } from './faults.js';
import { signerNamed } from './keys.js';
import { Folder } from './volume.js';
import { LAYOUT, platformOf, START, World } from './world.js';

export const ASK_ABOVE = 1000;
/** Publishing goes back and forth between these, so a call that is judged by a stale policy shows. */
const CAPS = [5000, 3000];
const PREPARED_RELEASES = 4;

export const KEYS = Object.fromEntries(
  ['root', 'admin', 'approver', 'recovery'].map((name) => [name, signerNamed(name)]),
);
export const RECEIPT_KEYS = Array.from({ length: 8 }, (_, index) => signerNamed(`receipt ${index}`));

export const capOf = (authority) => CAPS[(authority.release.policy.body.generation - 1) % CAPS.length];

const policy = (cap, segment) => `
operations:
  pay: { capability: write, args: { amount: integer, to: string, note: opaque } }
  read: { capability: read, taints: [sensitive], args: { amount: integer, to: string, note: opaque } }
leases:
  support: { agents: [bot], operations: [pay, read], expires: 90d }
rules:
  ${SECRET}-cap: { effect: deny, all: [{ field: args.amount, above: ${cap} }] }
  ${SECRET}-large: { effect: ask, all: [{ field: args.amount, above: ${ASK_ABOVE} }] }
log: { segment: ${segment} }
`;

export class Founding {
  /** Every release that has been loaded, by digest. */
  authorities = new Map();
  #prepared = new Map();
  #loaded = new Map();
  #lasting;

  constructor(production) {
    this.production = production;
    this.issuer = new production.Issuer(new Core(platformOf(production).module), START);
    // An authority never changes once it is loaded, so the processes of a schedule can share it.
    const { Authority } = production;
    const load = Authority.load.bind(Authority);
    Authority.load = async (platform, file) => {
      const text = typeof file === 'string' ? file : new TextDecoder().decode(file);
      const authority = this.#loaded.get(text) ?? (await load(platform, file));
      this.#loaded.set(text, authority);
      this.authorities.set(authority.digest, authority);
      return authority;
    };
  }

  static async of(production) {
    const founding = new Founding(production);
    founding.disks = [await founding.#install('2KiB', 1), await founding.#install('16MiB', 2)];
    founding.#lasting = new Map(founding.#loaded);
    return founding;
  }

  /** Forgets the releases that only the last schedule had. */
  reset() {
    this.#loaded = new Map(this.#lasting);
    this.authorities = new Map([...this.#lasting.values()].map((authority) => [authority.digest, authority]));
  }

  async publish({ digest, release, settings }) {
    if (this.#prepared.has(digest)) return this.#prepared.get(digest);
    const draft = this.#draft(release.policy.body.generation, `${settings.segmentBytes}`);
    const revoked = release.revocation.body.payload;
    return this.production.releaseText(await this.issuer.release(release.trust, [KEYS.admin], draft, revoked, release));
  }

  async rotate({ release, grants }, heads) {
    const key = RECEIPT_KEYS[release.trust.authorizations.length].publicKey;
    const rotated = grants.map((grant) => (grant.name === 'receipt' ? { ...grant, key } : grant));
    const trust = await this.issuer.reauthorize(release.trust, KEYS.root, rotated, heads);
    return this.production.releaseText({ ...release, trust });
  }

  #drafts = new Map();

  #draft(index, segment) {
    const text = policy(CAPS[index % CAPS.length], segment);
    if (!this.#drafts.has(text)) this.#drafts.set(text, compilePolicy(text, { file: 'policy', now: START }));
    return this.#drafts.get(text);
  }

  async #install(segment, seed) {
    const { production, issuer } = this;
    const { grantFor, Authority, releaseText, NO_REVOCATIONS } = production;
    const root = new Folder();
    for (const path of [LAYOUT.dir, LAYOUT.state]) root.cache.set(path.slice(1), new Folder());
    const world = new World(production, root, seed, { aimed: {} });
    production.entropy.random = seeded(seed);
    const holders = { ...KEYS, receipt: RECEIPT_KEYS[0] };
    const grants = Object.keys(grantFor).map((name) => grantFor[name](name, holders[name].publicKey));
    const trust = await issuer.found(String(seed).repeat(32), KEYS.root, grants);
    const release = await issuer.release(trust, [KEYS.admin], this.#draft(0, segment), NO_REVOCATIONS);
    let authority = await Authority.load(platformOf(production), releaseText(release));
    await world.run(production.install(world.spawn('init', RECEIPT_KEYS).surroundings, authority));
    for (let count = 0; count < PREPARED_RELEASES; count++) {
      this.#prepared.set(authority.digest, await this.publish(authority));
      authority = await Authority.load(platformOf(production), this.#prepared.get(authority.digest));
    }
    return root.copy();
  }
}
