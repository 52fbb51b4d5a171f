// Steps 3 to 5 of a commit: stamp, sign, append, advance. All of it runs under the stream's lock.
import { Refusal } from '../../../core/codes.js';
import type { Authority, Judged, Stamped } from '../../portable/authority.js';
import { toUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import type { Grant, Moment } from '../../portable/formats.js';
import type { Signer } from '../../portable/signer.js';
import type { LogKind, StreamState } from '../ports.js';
import { checkNow } from '../signatures.js';
import type { Coordinator } from './coordinator.js';
import type { Cursor, Follower } from './follower.js';

export const signsReceipts = (grant: Grant): boolean => grant.roles.includes('receipt-signer');

export class Commit {
  readonly #signer: Signer;
  readonly #from: Cursor;
  readonly #rolls: boolean;

  /** Under another authority than the coordinator's, the commit also moves the floors. */
  constructor(
    private readonly coordinator: Coordinator,
    readonly kind: LogKind,
    readonly moment: Moment,
    readonly authority: Authority = coordinator.authority,
    private readonly follower: Follower = coordinator.followers[kind],
  ) {
    const signer = coordinator.signer(authority, signsReceipts);
    if (!signer) {
      const advice = 'Restore the key file, or run `forewrit rotate receipt`';
      throw new ForewritError('KEY-MISSING', `this process has no receipt key that is authorized. ${advice}`);
    }
    this.#signer = signer;
    this.#from = follower.cursor;
    this.#rolls = this.#from.tail.segment === 0 || this.#from.tail.offset >= authority.settings.segmentBytes;
  }

  /** Changes nothing, so it can be repeated with other entries. */
  stamp(notes: readonly string[], calls: readonly Judged[] = []): Stamped {
    const context = { head: this.#from.head, moment: this.moment, roll: this.#rolls, signer: this.#signer.publicKey };
    return this.authority.stamp(context, notes, calls);
  }

  writeCases({ head, time, cases }: Stamped): unknown {
    const { deadline, providers } = this.coordinator;
    return (
      cases.length > 0 && deadline.within('case store', providers.cases.append(head.store, head.segment, time, cases))
    );
  }

  /** When this resolves the commit is flushed and protected state is past it, and both have been read back. */
  async write(stamped: Stamped, change?: Partial<StreamState>): Promise<void> {
    const { coordinator, authority } = this;
    const signature = await coordinator.deadline.within('signer', this.#signer.sign(toUtf8(stamped.message)));
    if (!(signature instanceof Uint8Array)) throw forged();
    const { head, claims, line } = authority.seal(stamped.head, this.#signer.publicKey, signature);
    if (!claims.every(checkNow) || !stamped.claims.every(checkNow)) throw forged();

    const bytes = Buffer.concat([stamped.lines, line]);
    const offset = this.#rolls ? 0 : this.#from.tail.offset;
    const stored = await this.follower.write((log) => log.append(head.segment, offset, bytes));
    if (!(stored instanceof Uint8Array) || Buffer.compare(stored, bytes) !== 0) {
      throw new ForewritError('LOG-NOT-WRITTEN', 'the log does not hold what was appended to it');
    }
    const tail = { size: head.size, seal: head.seal, segment: head.segment, offset: offset + bytes.length };
    const cursor = { head, tail, sealLine: line };
    // A provider can echo the bytes without keeping them, so the tail is read again by another way.
    if ((await this.follower.compare(cursor)) !== 'agrees') {
      throw new ForewritError('LOG-NOT-WRITTEN', 'the log does not end with what was appended to it');
    }

    const { state } = coordinator.snapshot;
    const { digest, floors } = this.kind === 'primary' ? authority : { digest: state.authority, floors: state.floors };
    const time = { epoch: this.moment.epoch, highest: stamped.time };
    await coordinator.advance({
      authority: digest,
      floors,
      time,
      stream: { ...state.stream, ...change, [this.kind]: tail },
    });
    this.follower.cursor = cursor;
    coordinator.authority = authority;
  }
}

const forged = (): Error =>
  new ForewritError(Refusal.SIGNATURE_INVALID, 'a signer gave a signature that does not verify');
