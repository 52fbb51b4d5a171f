// One machine: its disk, its clock and its processes.
import { coreModule } from '../../dist/hosts/node/core-module.js';
import { projectLayout } from '../../dist/hosts/node/layout.js';
import { seeded } from '../support/random.js';
import { DEADLINE_MS, Faults, failure, faultyProviders, faultySigner } from './faults.js';
import { Locks } from './locks.js';
import { quiescence, Scheduler } from './scheduler.js';
import { systemCalls } from './system-calls.js';

export const START = Date.UTC(2030, 0, 1);
export const LAYOUT = { ...projectLayout('/project'), state: '/state' };
export const SITE = { dir: LAYOUT.dir, own: [] };

const MAX_STEPS = 50_000;

export const platformOf = (production) => ({ module: coreModule(), check: production.checkNow });

export class World {
  /** The folders in which the flush of a file has failed. */
  failedFlushes = new Set();
  scheduler = new Scheduler();
  locks = new Locks(this.scheduler);
  processes = new Set();
  steps = 0;
  /** How wrong the clock is. */
  skew = 0;
  /** The checker, once the deployment exists. */
  promises;
  #started = 0;

  /** `crash` is `{ step, kind }`: one more kill or power loss, before exactly that step. */
  constructor(production, root, seed, { tally = () => {}, trace, crash, aimed }) {
    production.entropy.random = seeded(~seed);
    this.random = seeded(Math.imul(seed, 0x2c1b3c6d) ^ (seed >>> 7));
    this.faults = new Faults(this.random, tally, aimed);
    this.trace = trace && ((line) => trace(`${this.steps} at ${this.scheduler.now.toFixed(1)}: ${line}`));
    Object.assign(this, { production, root, tally, crash });
  }

  get time() {
    return START + this.scheduler.now + this.skew;
  }

  /** A process whose keyring holds `signers`. It gets `onDeath` called if it is killed. */
  spawn(role, signers, onDeath = () => {}) {
    const { production, faults, random } = this;
    const owner = { name: `${role}-${++this.#started}`, isDead: false, onDeath };
    const local = production.localProviders(production.diskOn(systemCalls(this, owner)), LAYOUT);
    const providers = faultyProviders(this, owner, local);
    const setLatch = providers.latch.set.bind(providers.latch);
    providers.latch.set = (cause, above) => {
      owner.latchedAbove = above;
      return setLatch(cause, above);
    };
    const now = () => {
      if (!faults.strikes('broken clock')) return this.time;
      if (random.chance(0.5)) throw failure('ECLOCK');
      return random.pick([Number.NaN, -1, undefined, Number.POSITIVE_INFINITY]);
    };
    owner.surroundings = {
      providers,
      keyring: ({ key }) => {
        const signer = signers.find(({ publicKey }) => publicKey === key);
        return signer && faultySigner(this, owner, signer);
      },
      platform: platformOf(production),
      clock: { now },
      timers: this.scheduler.timersOf(owner),
      deadlineMs: DEADLINE_MS,
    };
    this.processes.add(owner);
    return owner;
  }

  kill(owner) {
    if (owner.isDead) return;
    this.trace?.(`${owner.name} ends`);
    owner.isDead = true;
    this.processes.delete(owner);
    this.locks.dropAll(owner);
    owner.onDeath();
  }

  losePower() {
    this.trace?.('power loss');
    for (const owner of this.processes) this.kill(owner);
    this.root = this.root.afterPowerLoss(this.random);
  }

  /** Takes steps until `story` has ended. */
  async run(story) {
    let isOver = false;
    const told = story.finally(() => {
      isOver = true;
    });
    told.catch(() => {});
    for (;;) {
      await quiescence();
      this.promises?.afterStep();
      if (isOver) return told;
      const event = this.scheduler.next();
      if (!event || ++this.steps > MAX_STEPS) throw new Error('promise 7: the schedule does not end');
      if (event.owner) this.#maybeCrash(event.owner);
      if (!event.owner?.isDead) event.action();
    }
  }

  #maybeCrash(owner) {
    const { faults, crash } = this;
    const planned = crash?.step === this.steps && !faults.isCalm && crash.kind;
    if (planned === 'power loss' || faults.strikes('power loss')) this.losePower();
    else if (planned === 'kill' || faults.strikes('kill')) this.kill(owner);
    else if (faults.strikes('eviction')) this.root.evict();
  }
}
