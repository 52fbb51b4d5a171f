// One story: gates take calls and an operator works while things fail. Then the faults stop, and all must heal.
import { slotValue, textOf } from './evidence.js';
import { DEADLINE_MS, failure, SECRET } from './faults.js';
import { KEYS, RECEIPT_KEYS } from './founding.js';
import { Operator } from './operator.js';
import { Promises } from './promises.js';
import { LAYOUT, SITE, World } from './world.js';

const HOUR_MS = 3_600_000;
/** Held, denied, believed until a person says otherwise, and past the end of all authority. */
const CLOCK_STEPS = [-3000, -HOUR_MS, HOUR_MS, 20_000 * HOUR_MS];
const OUTAGES = ['full disk', 'failed flush', 'provider error', 'wrong signature'];
const HEAL_WITHIN_MS = 30_000;
const ACTIONS = {
  call: 20,
  ask: 3,
  publish: 2,
  rotate: 0.5,
  recover: 0.5,
  outage: 2,
  stepClock: 2,
  restart: 1,
  restore: 0.3,
};

class Schedule {
  /** One place for each gate. A place is empty while its process starts. */
  #places;
  #calls = new Map();
  #chores = [];
  #backup;
  #hasSetClock = false;

  /** It takes the actions of `script` one by one, or else `actions` at random by their weights, overlapping. */
  constructor(
    world,
    founding,
    { script, actions = ACTIONS, gates = world.random.pick([1, 1, 2, 2, 3]), isAttended = world.random.chance(0.05) },
  ) {
    this.script = script;
    this.world = world;
    this.random = world.random;
    this.actions = actions;
    this.isAttended = isAttended;
    this.serviceKeys = isAttended ? RECEIPT_KEYS : [...RECEIPT_KEYS, KEYS.recovery];
    this.operator = new Operator(world, founding, this.serviceKeys);
    this.promises = world.promises = new Promises(world, founding);
    this.#places = Array.from({ length: gates }, () => ({}));
  }

  async tell() {
    const { world, random } = this;
    for (const place of this.#places) this.#start(place);
    await (this.script ? this.#follow(this.script) : this.#improvise());
    await this.#sleep(random.pick([5, 30, 30, DEADLINE_MS]));
    world.trace?.('the faults stop');
    world.faults.stop();
    const stepsWithFaults = world.steps;
    world.skew = 0;
    await Promise.all(this.#chores);
    await this.#heal();
    return { stepsWithFaults, digest: await this.promises.atEnd() };
  }

  call() {
    const place = this.random.pick(this.#places);
    const amounts = Array.from({ length: this.random.pick([1, 1, 1, 3]) }, () =>
      this.random.pick([5, 5, 5, 5, 5, 4000, 9000]),
    );
    return Promise.all(amounts.map((amount) => this.#call(place, amount, this.random.chance(0.1) ? 'read' : 'pay')));
  }

  /** Asks, is approved, and then presents the one approval again and again. */
  async ask() {
    const ask = () => this.#call(this.random.pick(this.#places), 2000, 'pay', 'the same');
    if ((await ask())?.status !== 'pending') return;
    await this.operator.approve();
    for (let round = 0; round < 2; round++) {
      await Promise.all([ask(), ask()]);
      await this.#sleep(this.random.below(20));
    }
  }

  /** A call whose process dies in the middle of its append. */
  async tear() {
    const { kinds } = this.world.faults;
    kinds.set('torn write', [1, /\/log\//]);
    await this.#call(this.#places[0], 5);
    kinds.delete('torn write');
  }

  publish = () => this.operator.publish();

  rotate = () => this.operator.rotate();

  recover() {
    const clock = this.#isClockWrong;
    this.#hasSetClock ||= clock;
    return this.operator.recover({ clock, acceptsLoss: this.promises.lostStream !== undefined });
  }

  async outage() {
    const { faults } = this.world;
    faults.outage = this.random.pick(OUTAGES);
    await this.#sleep(this.random.pick([5, 50, DEADLINE_MS]));
    faults.outage = undefined;
  }

  stepClock() {
    const { world } = this;
    if (!world.faults.kinds.has('clock step')) return;
    world.skew = world.skew === 0 ? this.random.pick(CLOCK_STEPS) : 0;
    world.tally('clock step');
  }

  async restart() {
    const place = this.random.pick(this.#places);
    const { gate, owner, ended } = place;
    if (!gate) return;
    place.gate = undefined;
    await Promise.race([gate.close().catch(() => {}), ended]);
    this.world.kill(owner);
  }

  /** Copies the project, and once a call has run since, puts the copy back. */
  async restore() {
    const { world } = this;
    if (this.#backup) return;
    this.#backup = world.root.find(LAYOUT.dir).copy();
    if ((await this.#call(this.#places[0], 5))?.status !== 'completed') return;
    while (world.locks.isHeld(`${LAYOUT.state}/lock`)) await this.#sleep(world.faults.isCalm ? 1 : 20);
    world.trace?.('the project is restored');
    for (const view of ['cache', 'platter']) world.root[view].set(LAYOUT.dir.slice(1), this.#backup);
    this.promises.restored(this.#state.stream.id);
    await this.#call(this.#places[0], 5);
    await this.recover();
  }

  async #improvise() {
    const { random } = this;
    const total = Object.values(this.actions).reduce((sum, weight) => sum + weight);
    for (let left = 4 + random.below(10); left > 0; left--) {
      await this.#sleep(random.chance(0.1) ? random.below(DEADLINE_MS) : random.below(12));
      let point = (total * random.uint32()) / 2 ** 32;
      const [action] = Object.entries(this.actions).find(([, weight]) => {
        point -= weight;
        return point < 0;
      });
      this.world.trace?.(action);
      this.#chores.push(this[action]());
    }
  }

  async #follow(script) {
    for (const action of script) {
      await this.#sleep(50);
      await this[action]();
    }
  }

  get #state() {
    return slotValue(this.world.root, 'state', 'cache');
  }

  get #isClockWrong() {
    return this.#state.time.highest > this.world.time + HOUR_MS / 2;
  }

  #sleep(milliseconds) {
    return this.world.scheduler.sleep(milliseconds);
  }

  /** As a supervisor would, it starts the process again whenever it ends. */
  #start(place) {
    const { world } = this;
    place.ended = new Promise((resolve) => {
      place.owner = world.spawn('gate', this.serviceKeys, resolve);
    });
    const { owner } = place;
    place.ended.then(async () => {
      owner.wasKilled = !place.isRetired;
      place.gate = undefined;
      await this.#sleep(this.random.pick([1, 1, 10, 700]));
      if (!place.isRetired) this.#start(place);
    });
    const handler = (args, context) => this.#handle(owner, args, context);
    world.production.Gate.open(owner.surroundings, SITE, { pay: handler, read: handler }).then(
      (gate) => {
        if (!owner.isDead) place.gate = gate;
      },
      (error) => {
        world.trace?.(`${owner.name} cannot open: ${error.message}`);
        world.kill(owner);
      },
    );
  }

  async #handle(owner, args, context) {
    const { world, random } = this;
    const call = this.#calls.get(context.session);
    if (owner.isDead) return new Promise(() => {});
    world.trace?.(`${owner.name} runs ${context.session}`);
    this.promises.handlerStarts(call, args, context);
    await world.scheduler.sleep(random.below(3), owner);
    call.ending = random.chance(0.1) ? 'indeterminate' : 'completed';
    if (call.ending === 'indeterminate') throw failure('EHANDLER');
    return SECRET;
  }

  /** Gives the result, or undefined if there was no process to give one. */
  async #call({ gate, owner, ended }, amount, operation = 'pay', to = this.#calls.size) {
    if (!gate) return undefined;
    const session = `${SECRET}-${this.#calls.size}`;
    const call = { owner, args: { amount, to: `${SECRET}-${to}.`, note: SECRET }, stream: this.#state.stream.id };
    this.#calls.set(session, call);
    this.promises.called(call);
    const answer = gate.call(operation, { ...call.args }, { agent: 'bot', subject: SECRET, session }).then((result) => {
      this.world.trace?.(
        `${owner.name} answers ${session}: ${result.status} ${result.reason} ${result.cause?.message ?? ''}`,
      );
      if (!owner.isDead) this.promises.answered(call, result);
      return result;
    });
    return Promise.race([answer, ended]);
  }

  /** A person is called only for what the recovery table gives to a person. */
  async #heal() {
    const { world, promises } = this;
    const limit = world.scheduler.now + HEAL_WITHIN_MS;
    const needsPerson = this.isAttended || this.#hasSetClock || promises.lostStream !== undefined;
    for (const place of this.#places) {
      for (let pause = 10; !place.gate || !(await this.#runs(place)); pause = Math.min(4 * pause, DEADLINE_MS)) {
        if (
          !promises.require(world.scheduler.now < limit, 7, `the stream did not heal: ${place.gate?.health().advice}`)
        )
          return;
        if (needsPerson || this.#isClockWrong) await this.recover();
        await this.#sleep(pause);
      }
    }
    const { signature } = this.operator.founding.authorities.get(this.#state.authority).trustFile.authorizations.at(-1);
    while (!textOf(world.root.find(LAYOUT.trust).cache).includes(signature)) {
      if (!promises.require(world.scheduler.now < limit, 7, 'trust.json lacks the newest authorization')) return;
      await this.#sleep(DEADLINE_MS);
    }
    for (const place of this.#places) {
      place.isRetired = true;
      await place.gate.close();
    }
    world.losePower();
  }

  async #runs(place) {
    const status = (await this.#call(place, 5))?.status;
    return status === 'completed' || status === 'indeterminate';
  }
}

/** Gives the number of steps and a digest of the logs, or throws what was violated. */
export async function runSchedule(founding, seed, options = {}) {
  founding.reset();
  const world = new World(founding.production, founding.disks[seed % 2].copy(), seed, options);
  const unhandled = [];
  const note = (error) => unhandled.push(error);
  process.on('unhandledRejection', note);
  const [outcome] = await Promise.allSettled([world.run(new Schedule(world, founding, options).tell())]);
  // Node reports such rejections only once its event loop turns.
  await new Promise(setImmediate);
  process.off('unhandledRejection', note);
  if (outcome.status === 'rejected') throw outcome.reason;
  if (unhandled.length > 0) throw new Error(`a rejection would have ended the process: ${unhandled[0].stack}`);
  return { steps: world.steps, ...outcome.value };
}
