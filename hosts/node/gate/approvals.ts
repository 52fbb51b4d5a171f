// The approver's side of the human checkpoint.
import { Event } from '../../../core/codes.js';
import { signArtifact } from '../../portable/artifacts.js';
import { ForewritError } from '../../portable/errors.js';
import type { Signer } from '../../portable/signer.js';
import type { Progress } from '../embedded/papers.js';
import type { Quorums } from '../embedded/quorums.js';
import type { Coordinator } from '../evidence/coordinator.js';
import { record, whenHealthy } from '../evidence/record.js';
import { type Call, type CallOptions, takeCall } from './call.js';
import { NormalForms, type Site } from './normal-forms.js';
import { type Entry, requestIdOf, type StoredRequest, type Waiting } from './waiting.js';

const OVERRIDE_LIFETIME_MS = 3_600_000;
const MIN_PREFIX_LENGTH = 8;

export interface PendingRequest {
  requestId: string;
  operation: string;
  /** Exactly what the handler would get. It is the agent's text: show it as text. */
  args: unknown;
  agent: string;
  subject?: string;
  tenant?: string;
  purpose?: string;
  taints: string[];
  /** The rules that hold it. */
  rules: string[];
  created: string;
  expires: string;
  /** For an operation with an approval profile: the preview, who has approved, and which roles are missing. */
  approval?: Progress;
}

export class Approvals {
  constructor(
    private readonly coordinator: Coordinator,
    private readonly waiting: Waiting,
    private readonly site: Site,
  ) {}

  /** Those that nobody has answered, and that the active policy still holds for a person. */
  async pending(): Promise<PendingRequest[]> {
    await this.coordinator.inTurn(() => this.coordinator.refresh());
    const requests: PendingRequest[] = [];
    for (const entry of await this.#current()) {
      const stored = entry.answered ? undefined : await this.waiting.request(entry);
      const described = stored && (await this.#describe(entry, stored));
      if (described && described.approval?.missing.length !== 0) requests.push(described);
    }
    return requests;
  }

  /** The call that a request stands for, to be judged afresh. */
  async recall(id: string, changes: Pick<CallOptions, 'session' | 'signal'>): Promise<Call | undefined> {
    const entry = (await this.#current()).find((candidate) => candidate.id === id);
    const stored = entry && (await this.waiting.request(entry));
    return stored && { ...callOf(stored, changes), resumes: id };
  }

  /** Here and in `answer`, `id` may be the first 8 or more characters of a request's id. */
  async find(id: string): Promise<PendingRequest> {
    return (await this.#open(id)).described;
  }

  /** The part that gathers several approvals. It is loaded only for a request that needs them. */
  async quorums(): Promise<Quorums> {
    const { Quorums } = await import('../embedded/quorums.js');
    return new Quorums(this.coordinator, this.waiting);
  }

  async answer(id: string, signer: Signer, decision: 'approve' | 'reject', role?: string): Promise<void> {
    const { coordinator } = this;
    await coordinator.inTurn(() => coordinator.refresh());
    const { authority } = coordinator;
    const approver = authority.liveGrants.find(
      ({ key, roles }) => key === signer?.publicKey && roles.includes('override-authorizer'),
    );
    if (!approver)
      throw new ForewritError(
        'NOT-AN-APPROVER',
        "this key may not answer requests. Use an approver's key, or enrol it with `forewrit rotate --add`",
      );
    const { entry, stored, described } = await this.#open(id);
    if (described.approval && decision === 'approve') return (await this.quorums()).approve(entry.id, signer, role);
    const { clock, highest, epoch } = coordinator.moment();
    const issued = Math.max(clock, highest);
    const artifact = await signArtifact(authority.core, signer, {
      kind: 'override',
      payload: { request: entry.id, binding: authority.bind(entry.key, stored.salt), decision, epoch },
      deployment: authority.summary.deployment,
      authorization: authority.summary.authorization,
      issued,
      expires: issued + OVERRIDE_LIFETIME_MS,
    });
    await whenHealthy(coordinator, async () => {
      await this.#unanswered(entry.id);
      if (coordinator.authority.digest !== authority.digest) {
        throw new ForewritError(
          'REQUEST-STALE',
          'the policy changed while the answer was being signed. Look at the request again',
        );
      }
      // The receipt comes first, so that no answer can be used that is not on the record.
      const event = decision === 'approve' ? Event.OVERRIDE : Event.REJECTION;
      await record(coordinator, [{ event, approver: approver.name, request: entry.id, artifact }]);
      await this.waiting.storeAnswer(entry.id, { artifact, salt: stored.salt });
    });
  }

  async #open(id: string): Promise<{ entry: Entry; stored: StoredRequest; described: PendingRequest }> {
    const entry = await this.#unanswered(id);
    const stored = await this.waiting.request(entry);
    const described = stored && (await this.#describe(entry, stored));
    if (stored && described) return { entry, stored, described };
    throw new ForewritError(
      'REQUEST-STALE',
      `request ${entry.id} is not one that the active policy holds for a person. Let the agent ask again`,
    );
  }

  async #current(): Promise<Entry[]> {
    const { clock, highest } = this.coordinator.moment();
    return (await this.waiting.entries()).filter(({ expires }) => Math.max(clock, highest) < expires);
  }

  async #unanswered(id: string): Promise<Entry> {
    const isLongEnough = typeof id === 'string' && id.length >= MIN_PREFIX_LENGTH;
    const [entry, another] = isLongEnough
      ? (await this.#current()).filter((candidate) => candidate.id.startsWith(id))
      : [];
    if (!entry || another)
      throw new ForewritError(
        'REQUEST-UNKNOWN',
        'no one waiting request has that id: it may have run or expired. See `forewrit pending`',
      );
    if (entry.answered) throw new ForewritError('REQUEST-ANSWERED', `request ${entry.id} has been answered already`);
    return entry;
  }

  /** Undefined unless the stored arguments, judged now, are the very request that the entry's id commits to. */
  async #describe(entry: Entry, stored: StoredRequest): Promise<PendingRequest | undefined> {
    const { authority } = this.coordinator;
    if (authority.release.revocation.body.payload.overrides.includes(entry.id)) return undefined;
    const call = callOf(stored, {});
    new NormalForms(authority, this.site).apply(call);
    const { verdict, key, taints, rules } = authority.explain({ ...this.coordinator.moment(), mode: 'normal' }, call);
    if (verdict !== 'ask' || key !== entry.key || requestIdOf(stored.salt, key) !== entry.id) return undefined;
    const { operation, agent, subject, tenant, purpose } = call.request as Required<Call['request']>;
    const times = { created: new Date(stored.created).toISOString(), expires: new Date(entry.expires).toISOString() };
    const optional = { ...(subject && { subject }), ...(tenant && { tenant }), ...(purpose && { purpose }) };
    const described = { requestId: entry.id, operation, args: call.args, agent, ...optional, taints, rules, ...times };
    // What is shown of a request for several approvals comes from the documents that its approvers sign.
    return authority.operations.get(operation)?.approval ? (await this.quorums()).describe(entry) : described;
  }
}

function callOf(
  { request, args }: StoredRequest,
  { session = request?.session, signal }: Pick<CallOptions, 'session' | 'signal'>,
): Call {
  const call = takeCall(request?.operation, args, { ...request, session, signal } as CallOptions);
  const isName = (taint: unknown): boolean => typeof taint === 'string' && taint.isWellFormed();
  if (Array.isArray(request?.carried)) call.request.carried = request.carried.filter(isName);
  return call;
}
