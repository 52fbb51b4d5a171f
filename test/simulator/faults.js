// Which faults a schedule has, and the providers and signers that suffer them.

/** It is in every argument, session and error, and must reach no log. */
export const SECRET = 'planted-secret';
export const DEADLINE_MS = 1000;

/** With how likely each is, relatively, at each chance that it gets. */
export const FAULTS = {
  kill: 0.3,
  'power loss': 0.15,
  'torn write': 1,
  'garbled write': 1,
  'failed flush': 1,
  eviction: 1,
  'failed read': 0.1,
  'full disk': 1,
  'slow disk': 1,
  'provider error': 1,
  'late provider': 1,
  'hung provider': 1,
  'false acknowledgment': 1,
  'malformed value': 1,
  'wrong signature': 1,
  'broken clock': 0.2,
  'clock step': 1,
};

export const failure = (code) => Object.assign(new Error(`${code}: ${SECRET}`), { code });

export class Faults {
  /** A fault that strikes every time, for a while. */
  outage;
  isCalm = false;
  #whenCalm = [];

  /**
   * `aimed` gives, by kind, its rate and perhaps a pattern for the paths or methods that it strikes. Without it a
   * schedule gets some kinds at random, so that the rare ones are not always hidden by the common ones.
   */
  constructor(random, tally, aimed) {
    const [share, rate] = [random.pick([0.15, 0.3, 0.7]), random.pick([0.01, 0.03, 0.1])];
    const chosen = Object.entries(FAULTS).filter(() => random.chance(share));
    this.random = random;
    this.tally = tally;
    this.kinds = new Map(aimed ? Object.entries(aimed) : chosen.map(([kind, weight]) => [kind, [rate * weight]]));
  }

  strikes(kind, where = '', weight = 1) {
    const aim = !this.isCalm && this.kinds.get(kind);
    if (!aim) return false;
    const [rate, pattern] = aim;
    const strikes = pattern
      ? pattern.test(where) && this.random.chance(rate)
      : this.outage === kind || this.random.chance(rate * weight);
    if (strikes) this.tally(kind);
    return strikes;
  }

  lateness() {
    return DEADLINE_MS * this.random.pick([0.1, 0.9, 1.01, 1.5, 2.5]);
  }

  untilCalm() {
    return this.isCalm || new Promise((resolve) => this.#whenCalm.push(resolve));
  }

  stop() {
    this.isCalm = true;
    for (const resolve of this.#whenCalm) resolve();
  }
}

const NONSENSE = [undefined, 'ok', 7, {}, [null]];

/**
 * The methods that can fail, by port. `claims` is what one says when it did nothing: each of those is read back.
 * `holdsLock` marks a write that nothing can fence off, so the stream must wait for it however long it takes.
 */
const BLOBS = { get: {}, list: {}, put: {}, remove: {} };
const CHECKED_BLOBS = { ...BLOBS, get: { garbles: true }, put: { claims: () => {} } };
const PORTS = {
  state: {
    read: { garbles: true },
    secure: {},
    advance: { claims: () => true },
    fence: { claims: () => {} },
    streams: {},
  },
  latch: {
    read: { garbles: true },
    set: { claims: () => {}, holdsLock: true },
    clear: { claims: () => {}, holdsLock: true },
  },
  lock: { acquire: { holdsLock: true } },
  nonces: { claim: {} },
  sessions: { read: {}, add: {} },
  cases: { append: {}, flush: {} },
  artifacts: CHECKED_BLOBS,
  history: CHECKED_BLOBS,
  salvage: CHECKED_BLOBS,
  waiting: BLOBS,
};
const LOG = {
  segments: { garbles: true },
  read: { garbles: true },
  append: { claims: (_segment, _offset, bytes) => bytes, holdsLock: true },
  rewrite: { holdsLock: true },
  cut: { claims: () => {}, holdsLock: true },
};
const PROVIDER_FAULTS = ['provider error', 'late provider', 'hung provider', 'false acknowledgment', 'malformed value'];
/** Reads far outnumber writes. */
const READ_WEIGHT = 0.1;

const BLOB_FOLDERS = {
  'artifacts.put': '/state/artifacts',
  'history.put': '/project/.forewrit/artifacts',
  'salvage.put': '/project/.forewrit/salvage',
};

/** To acknowledge a value that an earlier attempt left unflushed is to lie about a flush, which no read-back can see. */
const isShown = (world, label, name) => label in BLOB_FOLDERS && world.root.find(`${BLOB_FOLDERS[label]}/${name}`);

function faultyCall(world, owner, label, call, { claims, garbles, holdsLock }) {
  const { faults, random, scheduler } = world;
  const weight = claims ? 1 : READ_WEIGHT;
  return (...args) => {
    const fault = PROVIDER_FAULTS.find(
      (kind) =>
        (kind !== 'false acknowledgment' || claims) &&
        (kind !== 'malformed value' || garbles) &&
        faults.strikes(kind, label, weight),
    );
    if (!fault) return call(...args);
    world.trace?.(`${owner.name} ${label}: ${fault}`);
    if (fault === 'false acknowledgment')
      return isShown(world, label, args[0]) ? call(...args) : Promise.resolve(claims(...args));
    if (fault === 'malformed value') return random.pick(NONSENSE);
    if (fault === 'hung provider' && !holdsLock) return new Promise(() => {});
    const trouble = async () => {
      if (fault === 'provider error') throw failure('ECONNRESET');
      if (fault === 'hung provider') await faults.untilCalm();
      await scheduler.sleep(faults.lateness(), owner);
    };
    // Either the request or its answer is affected. A lock whose answer is lost is let go by its provider.
    if (random.chance(0.5) || label === 'lock.acquire') return trouble().then(() => call(...args));
    return (async () => call(...args))().finally(trouble);
  };
}

export function faultyProviders(world, owner, providers) {
  if (!PROVIDER_FAULTS.some((kind) => world.faults.kinds.has(kind))) return providers;
  const wrap = (name, port, methods) => {
    const wrapped = { location: port.location, peek: port.peek?.bind(port) };
    for (const method in methods)
      wrapped[method] = faultyCall(world, owner, `${name}.${method}`, port[method].bind(port), methods[method]);
    return wrapped;
  };
  return {
    ...providers,
    ...Object.fromEntries(Object.entries(PORTS).map(([name, methods]) => [name, wrap(name, providers[name], methods)])),
    log: (stream, kind) => wrap(kind, providers.log(stream, kind), LOG),
    publishTrust: faultyCall(world, owner, 'publishTrust', providers.publishTrust, { holdsLock: true }),
  };
}

export function faultySigner(world, owner, signer) {
  const sign = (message) => signer.sign(world.faults.strikes('wrong signature') ? message.subarray(1) : message);
  return { publicKey: signer.publicKey, sign: faultyCall(world, owner, 'signer', sign, { garbles: true }) };
}
