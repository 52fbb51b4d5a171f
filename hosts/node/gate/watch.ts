// What a gate does between calls: denies those that have waited too long, flushes cases, follows protected state,
// heals, deletes cases past their retention, and verifies the older log. None of it keeps the process alive.
import { Cause } from '../../../core/codes.js';
import { auditStream } from '../evidence/audit.js';
import { deleteExpiredCases } from '../evidence/retention.js';
import { sameProgress } from '../evidence/state.js';
import { LOG_KINDS, type StreamState } from '../ports.js';
import type { Workings } from './batch.js';
import type { Queue } from './queue.js';

const TICK_MS = 500;
const RETENTION_EVERY_MS = 60_000;
/** Between chunks of the older log, so that verifying it takes a few percent of one core. */
const AUDIT_PAUSE_MS = 40;
const AUDIT_RETRY_MS = 10_000;
/** A log up to this size has its pruned start checked before the first permit, not in the background. */
const SMALL_LOG_BYTES = 16 << 20;

export class Watch {
  #isStopped = false;
  #cancelTick: (() => void) | undefined;
  #flushing: Promise<void> | undefined;
  #isPolling = false;
  #lastSeen: StreamState | undefined;
  #retentionDue = 0;

  constructor(
    private readonly workings: Workings,
    private readonly queue: Queue,
  ) {}

  async start(): Promise<void> {
    const { followers } = this.workings.coordinator;
    if (!LOG_KINDS.every((kind) => followers[kind].sawAll)) {
      const segments = await Promise.all(LOG_KINDS.map((kind) => followers[kind].segments())).catch(() => []);
      const isSmall = segments.flat().reduce((sum, { size }) => sum + size, 0) <= SMALL_LOG_BYTES;
      if (!isSmall || !(await this.#audit(undefined))) void this.#auditGently();
    }
    this.#schedule();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#cancelTick?.();
    await this.#flushing;
    await this.#flushCases();
  }

  #schedule(): void {
    const { timers, deadlineMs } = this.workings.coordinator.surroundings;
    const interval = Math.min(TICK_MS, deadlineMs / 2);
    this.#cancelTick = timers.idle(interval, () => {
      this.#schedule();
      // One slow provider costs a call one deadline. Two is the most that it waits, however many are slow.
      this.queue.tick(Math.ceil((2 * deadlineMs) / interval));
      this.#flushing ??= this.#flushCases();
      if (!this.#isPolling) void this.#poll();
    });
  }

  async #flushCases(): Promise<void> {
    const { deadline, providers } = this.workings.coordinator;
    const flush = async (): Promise<void> => deadline.within('case store', providers.cases.flush());
    // If a case is lost its receipt is still durable, and replay reports the case as missing.
    await flush().catch(() => {});
    this.#flushing = undefined;
  }

  async #poll(): Promise<void> {
    const { coordinator } = this.workings;
    this.#isPolling = true;
    try {
      if (this.queue.isIdle) await this.#look();
      if (coordinator.now() >= this.#retentionDue && !this.#isStopped) {
        this.#retentionDue = coordinator.now() + RETENTION_EVERY_MS;
        await deleteExpiredCases(coordinator);
      }
    } catch {
      // Tried again when it is next due.
    }
    this.#isPolling = false;
  }

  /** While another process is committing, that one checks the logs, and this one need not verify all that it adds. */
  async #look(): Promise<void> {
    const { coordinator } = this.workings;
    const isRead = await coordinator
      .inTurn(() => coordinator.refresh())
      .then(
        () => true,
        () => false,
      );
    const { stream } = coordinator.snapshot.state;
    const isQuiet = this.#lastSeen === undefined || sameProgress(this.#lastSeen, stream);
    this.#lastSeen = stream;
    const needsCommit =
      !isRead || isQuiet || !coordinator.isHealthy || this.queue.owesReceipts || this.queue.error !== undefined;
    if (needsCommit && !this.#isStopped) await this.queue.commitSoon();
    else this.queue.afterCommit();
  }

  async #auditGently(): Promise<void> {
    const { timers } = this.workings.coordinator.surroundings;
    const sleep = (milliseconds: number): Promise<void> => new Promise((resolve) => timers.idle(milliseconds, resolve));
    const pause = async (): Promise<void> => {
      await sleep(AUDIT_PAUSE_MS);
      if (this.#isStopped) throw new Error('the gate was closed');
    };
    while (!(await this.#audit(pause)) && !this.#isStopped) await sleep(AUDIT_RETRY_MS);
  }

  /** False if it must be run again, because the log could not be read or was pruned or recovered meanwhile. */
  async #audit(pause: (() => Promise<void>) | undefined): Promise<boolean> {
    const { coordinator } = this.workings;
    const extent = async (): Promise<string> => {
      const firsts = await Promise.all(
        LOG_KINDS.map(async (kind) => (await coordinator.followers[kind].segments())[0]?.number),
      );
      await coordinator.inTurn(() => coordinator.refresh());
      const { id, recovery } = coordinator.snapshot.state.stream;
      return [id, recovery, ...firsts].join();
    };
    try {
      const before = await extent();
      if (!(await auditStream(coordinator, pause))) return true;
      if ((await extent()) !== before || this.#isStopped) return false;
      // Remembered first, so that nothing is permitted while the lock is awaited.
      coordinator.unlatched = Cause.INTEGRITY;
      await this.queue.commitSoon();
      return true;
    } catch {
      return false;
    }
  }
}
