// Checks the gate's promises against the simulated disk, and against what callers and handlers really saw.
//   1. No handler runs unless its allow is flushed, and protected state is past it.
//   2. A handler gets the arguments that were judged, once. Results and outcomes tell the truth.
//   3. What policy, the latch, the clock or a missing approval forbids does not run.
//   4. Protected state never goes back or ahead of the log, and a changed log is detected.
//   5. No log holds a secret.
//   6. Cases are kept, and replay to the same receipts. schedules.test.js also compares the digests from `atEnd`.
//   7. Every call is answered in time, the stream heals, and no evidence is deleted.
import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { judgeLog } from '../../dist/hosts/portable/log-verdict.js';
import { scanFile } from '../../dist/hosts/portable/scan.js';
import { durableLog, idOf, linesBackwards, slotValue, textOf } from './evidence.js';
import { DEADLINE_MS, SECRET } from './faults.js';
import { ASK_ABOVE, capOf } from './founding.js';
import { LAYOUT } from './world.js';

const KINDS = ['primary', 'fallback'];
const CLOCK_TOLERANCE_MS = 5000;
/** Two deadlines, and the two ticks of the watch that enforces them. */
const ANSWER_WITHIN_MS = 3 * DEADLINE_MS + 1;
const EVENTS = { completed: ['allow'], indeterminate: ['allow'], pending: ['waiting'], denied: ['deny', 'allow'] };

export class Promises {
  /** The stream whose files were put back to an earlier copy. */
  lostStream;
  #calls = [];
  #approved = new Set();
  #used = new Set();
  #cut = new Set();
  #shown;
  #durable;
  #violation;

  constructor(world, founding) {
    Object.assign(this, { world, founding });
  }

  /** A violation is thrown from the next step, since the gate would catch one that was thrown into it. */
  require(holds, promise, what) {
    if (!holds) this.#violation ??= new Error(`promise ${promise}: ${what}`);
    return holds;
  }

  afterStep() {
    const { root } = this.world;
    const [shown, durable] = [slotValue(root, 'state', 'cache'), slotValue(root, 'state', 'platter')];
    if (this.require(shown && durable, 7, 'protected state has no whole slot')) {
      // What the cache shows may reach the platter at any time, so the log must be there first.
      if (shown !== this.#shown) this.#requireBacked(shown);
      if (this.#durable && durable !== this.#durable) this.#requireNoRetreat(this.#durable, durable);
    }
    [this.#shown, this.#durable] = [shown, durable];
    if (this.#violation) throw this.#violation;
  }

  approving({ requestId }) {
    this.#approved.add(requestId);
  }

  called(call) {
    this.#calls.push(Object.assign(call, { at: this.world.scheduler.now }));
  }

  handlerStarts(call, args, { receiptId, operation, session }) {
    const { root, time } = this.world;
    const state = slotValue(root, 'state', 'platter');
    this.require(!call.receiptId && !call.result, 2, 'a handler ran twice, or after its caller was answered');
    this.require(isDeepStrictEqual({ ...args }, call.args), 2, 'a handler got other arguments');
    call.receiptId = receiptId;
    let allow;
    for (const line of linesBackwards(durableLog(root, state.stream, 'primary') ?? [])) {
      allow = idOf(line) === receiptId && JSON.parse(line);
      if (allow) break;
    }
    if (!this.require(allow?.event === 'allow', 1, 'a handler ran with no durable allow that state is past')) return;
    const cases = [...root.filesIn(LAYOUT.cases).values()];
    // A case is flushed in the background. If that fails during a slow commit, the cache can lose it before the handler starts.
    this.require(
      cases.some((bytes) => textOf(bytes).includes(args.to)) || this.world.failedFlushes.has(LAYOUT.cases),
      1,
      'a handler ran before its case was written',
    );
    this.require(allow.authority === state.authority, 3, 'a handler ran under a policy that is not the active one');
    this.require(args.amount <= capOf(this.founding.authorities.get(state.authority)), 3, 'a denied call ran');
    this.require(slotValue(root, 'latch', 'cache').cause === null, 3, 'a handler ran while the latch was set');
    const hasRecovered = state.stream.recovery > (call.owner.latchedAbove ?? -1);
    this.require(hasRecovered, 3, 'a process that tried to set the latch ran a handler with no recovery between');
    this.require(state.stream.mode === 'normal', 3, 'a handler ran in recovery');
    this.require(time + CLOCK_TOLERANCE_MS >= state.time.highest, 3, 'a handler ran while the clock was behind');
    const hasTaints =
      operation !== 'read' ||
      root.find(`${LAYOUT.state}/sessions/${hash('sha256', session)}`, 'platter')?.platter.length;
    this.require(hasTaints, 3, "a handler ran before its session's taints were durable");
    if (args.amount <= ASK_ABOVE) return;
    this.require(this.#approved.has(allow.request), 3, 'a call ran without its approval');
    this.require(!this.#used.has(allow.request), 2, 'an approval was used twice');
    this.#used.add(allow.request);
    this.world.tally('approved call');
  }

  answered(call, result) {
    call.result = result;
    const ran = result.status === 'completed' || result.status === 'indeterminate';
    this.require(ran ? call.ending === result.status : !call.receiptId, 2, `the status ${result.status} is not true`);
    this.require(
      !ran || result.receipt.id === call.receiptId,
      2,
      'a result names another receipt than its handler got',
    );
    this.require(!JSON.stringify(result.forAgent).includes(SECRET), 5, 'an agent was shown a secret');
    this.require(ran || this.world.scheduler.now - call.at <= ANSWER_WITHIN_MS, 7, 'a refusal came late');
    this.world.tally(`${result.status} ${result.reason}`);
  }

  /** Before bytes leave a file. */
  beforeCut(path, bytes) {
    if (bytes.length === 0 || !KINDS.some((kind) => path.startsWith(`${LAYOUT[kind]}/`))) return;
    const sideFiles = [...this.world.root.filesIn(LAYOUT.salvage, 'platter')];
    // After a failed flush the cache can lose bytes, which then read as zeros.
    const holdsThem = (kept) =>
      kept.length === bytes.length && bytes.every((byte, at) => byte === kept[at] || byte === 0);
    const copies = sideFiles.filter(([name, kept]) => !name.startsWith('.') && holdsThem(kept));
    this.require(copies.length > 0, 7, 'bytes were cut from a log with no durable copy');
    // Only this cut's copy: a restore may have taken the exit that named an earlier one.
    this.#cut.add(copies.at(-1)?.[0]);
    this.world.tally('torn bytes kept');
  }

  /** The project's files were replaced by an earlier copy, so what they held since then cannot be asked for. */
  restored(stream) {
    this.lostStream = stream;
    this.#cut.clear();
  }

  /** Judges what is left after a last loss of power. Gives a digest of the logs. */
  async atEnd() {
    const { root, random } = this.world;
    const { stream, authority: digest } = slotValue(root, 'state', 'platter');
    const authority = this.founding.authorities.get(digest);
    const files = KINDS.flatMap((kind) => [...root.filesIn(LAYOUT[kind])]).filter(([, bytes]) => bytes.length > 0);
    const known = KINDS.map((kind) => ({
      store: `${stream.id}/${kind}`,
      size: stream[kind].size,
      seal: stream[kind].seal,
    }));
    const verify = async (given) =>
      judgeLog(
        authority,
        await Promise.all(given.map(([name, bytes]) => scanFile(authority, name, bytes, { known }))),
        known,
      );
    const { intact, complete, fault } = await verify(files);
    this.require(intact, 7, `the log is not intact: ${JSON.stringify(fault)}`);
    this.require(complete === !this.lostStream, 4, `the log is ${complete ? 'complete after a loss' : 'not complete'}`);
    if (random.chance(0.1)) {
      const victim = random.below(files.length);
      const changed = new Uint8Array(files[victim][1]);
      changed[random.below(changed.length)] ^= 1 << random.below(8);
      this.require(
        !(await verify(files.with(victim, [files[victim][0], changed]))).intact,
        4,
        'a changed bit was missed',
      );
    }

    const text = files.map(([, bytes]) => textOf(bytes)).join('');
    const sideFiles = root.filesIn(LAYOUT.salvage);
    this.require(
      ![text, ...[...sideFiles.values()].map(textOf)].some((held) => held.includes(SECRET)),
      5,
      'a log holds a secret',
    );
    for (const name of this.#cut)
      this.require(sideFiles.has(name) && text.includes(name), 7, 'a side file is gone, or no exit receipt names it');
    const { to } = this.#calls.at(-1).args;
    const hasCase = [...root.filesIn(LAYOUT.cases).values()].some((bytes) => textOf(bytes).includes(to));
    this.require(hasCase, 6, 'the last case was not flushed by closing the gate');
    if (intact) this.#requireTruth(text);
    if (intact && random.chance(0.1)) await this.#requireReplay(authority, files);
    if (this.#violation) throw this.#violation;
    return hash('sha256', text);
  }

  async #requireReplay({ platform, trustFile }, files) {
    const { root, production } = this.world;
    const { same, different, unreplayed, fault } = await production.replayOn(platform, {
      trust: trustFile,
      files: Object.fromEntries(files),
      cases: Object.fromEntries(root.filesIn(LAYOUT.cases)),
      releases: Object.fromEntries([...this.founding.authorities].map(([digest, { text }]) => [digest, text])),
    });
    // Faults can cost a case. What is left of it then counts as missing or altered, but never gives another receipt.
    this.require(!fault && different + unreplayed === 0, 6, 'a case does not replay to its receipt');
    if (same > 0) this.world.tally('replay');
  }

  #requireTruth(text) {
    const lines = text.split('\n').filter((line) => line.includes('"event":'));
    const receipts = new Map(lines.map((line) => [idOf(line), JSON.parse(line)]));
    const endings = new Map(this.#calls.map(({ receiptId, ending }) => [receiptId, ending ?? 'running']));
    for (const { owner, result, receiptId, stream } of this.#calls) {
      this.require(result || owner.wasKilled, 7, 'a call was never answered');
      if (stream === this.lostStream) continue;
      this.require(!receiptId || receipts.has(receiptId), 1, 'an effect has no receipt');
      const isBacked = !result?.receipt || EVENTS[result.status].includes(receipts.get(result.receipt.id)?.event);
      this.require(isBacked, 2, 'a result names a receipt that the log lacks, or that says something else');
    }
    for (const { event, allow, outcome, artifact } of receipts.values()) {
      if (event === 'outcome') this.require(outcome === (endings.get(allow) ?? 'not-run'), 2, 'an outcome is not true');
      if (event === 'recovery-exit') this.world.tally(`exit from ${artifact.body.payload.cause}`);
    }
  }

  #requireBacked({ stream, authority }) {
    const { root } = this.world;
    const stores = [`${LAYOUT.state}/artifacts`, LAYOUT.history];
    const copies = stores.map((store) => root.find(`${store}/${authority}.json`, 'platter')?.platter);
    const isStored = (bytes) => bytes && textOf(bytes) === this.founding.authorities.get(authority).text;
    if (authority !== this.#shown?.authority)
      this.require(copies.some(isStored), 7, 'state names a release that is not durable');
    if (stream.id === this.lostStream) return;
    for (const kind of KINDS) {
      if (stream[kind].size === 0 || stream[kind].seal === this.#shown?.stream[kind].seal) continue;
      const [seal] = linesBackwards(durableLog(root, stream, kind) ?? []);
      this.require(seal && hash('sha256', seal) === stream[kind].seal, 4, `state is ahead of the durable ${kind} log`);
    }
  }

  #requireNoRetreat(before, after) {
    const tailsHold =
      before.stream.id !== after.stream.id ||
      KINDS.every((kind) => after.stream[kind].size >= before.stream[kind].size);
    const floorsHold = Object.entries(before.floors).every(
      ([kind, { generation }]) => after.floors[kind].generation >= generation,
    );
    const timeHolds = after.time.epoch > before.time.epoch || after.time.highest >= before.time.highest;
    this.require(tailsHold && floorsHold && timeHolds, 4, 'protected state went back');
  }
}
