// Gathers the approvals of a waiting request. They are kept beside it, and go when it does.

import { Event } from '../../../core/codes.js';
import { type Files, pack } from '../../portable/dispatch/judge.js';
import { ForewritError } from '../../portable/errors.js';
import type { Signer } from '../../portable/signer.js';
import { parseDocument } from '../dispatch/canonical.js';
import { newChecker } from '../dispatch/checker.js';
import { trustedClock } from '../dispatch/deployment-ports.js';
import { requestPaths } from '../dispatch/formats.js';
import { Stop } from '../dispatch/stop.js';
import { timeOn } from '../dispatch/time.js';
import type { Coordinator } from '../evidence/coordinator.js';
import { record, whenHealthy } from '../evidence/record.js';
import type { PendingRequest } from '../gate/approvals.js';
import type { Entry, Waiting } from '../gate/waiting.js';
import type { Clock } from '../ports.js';
import { controlOf } from './control.js';
import { partyId, roleId } from './names.js';
import {
  type ApproverAnswer,
  bundleOf,
  describe,
  type Given,
  PAPERS_FORMAT,
  type Papers,
  placeOf,
  type SignedApproval,
  signAnswer,
} from './papers.js';

const BUNDLE = 'bundle';
const SEAT_FORMAT = 'forewrit-seat/1';
/** What the core says of a bundle whose artifacts are all good, but too few. */
const INCOMPLETE = 'approval_count_not_exact';

type Seated = Given & SignedApproval & { '@format': typeof SEAT_FORMAT };

export interface Gathered {
  papers: Papers;
  approvals: Files;
}

export class Quorums {
  constructor(
    private readonly coordinator: Coordinator,
    private readonly waiting: Waiting,
    readonly clock: Clock = trustedClock(coordinator),
  ) {}

  async entry(id: string): Promise<Entry | undefined> {
    return (await this.waiting.entries()).find((entry) => entry.id === id);
  }

  hasBundle = (entry: Entry): boolean => entry.parts.includes(BUNDLE);

  /** Undefined if it has no bundle, or one that time, a release or a new epoch has voided. */
  async read(entry: Entry): Promise<Gathered | undefined> {
    const papers = await this.waiting.part<Papers>(entry.id, BUNDLE, PAPERS_FORMAT);
    const { authority, time } = this.coordinator.snapshot.state;
    if (papers?.terms?.authority !== authority || papers.terms.epoch !== time.epoch) return undefined;
    if (!(this.clock.now() < Date.parse(papers.terms.request.expires))) return undefined;
    const gathered: Gathered = { papers: { ...papers, given: [] }, approvals: {} };
    for (const part of entry.parts.filter((name) => name !== BUNDLE).sort()) {
      const seated = await this.waiting.part<Seated>(entry.id, part, SEAT_FORMAT);
      if (!seated) continue;
      gathered.papers.given.push({ role: seated.role, approver: seated.approver });
      Object.assign(gathered.approvals, filesOf(entry.id, part, seated));
    }
    return gathered;
  }

  async describe(entry: Entry): Promise<PendingRequest | undefined> {
    const gathered = await this.read(entry);
    try {
      return gathered && describe(gathered.papers);
    } catch {
      // One damaged request must not hide the others. Its next call is denied, and removes it.
      return undefined;
    }
  }

  /** The core's reason against a bundle, but for approvals that it has yet to get. */
  async #faultOf(requestId: string, bundle: Files): Promise<string | undefined> {
    const files = { ...bundle, ...controlOf(this.coordinator.authority) };
    const { outcome, reason_code } = await newChecker()(pack(files), {
      stage: 'issue',
      requestId,
      now: timeOn(this.clock),
    });
    return outcome === 'PASS' || reason_code === INCOMPLETE ? undefined : reason_code;
  }

  /** Of several calls that planned one request at once, the first stands. False if the request has gone. */
  async begin(papers: Papers): Promise<boolean> {
    const fault = await this.#faultOf(papers.terms.request.requestId, papers.files);
    if (fault) throw new Stop('FAIL', fault, `no approvals could make this request pass: ${fault}`);
    return this.coordinator.locked(async () => {
      const entry = await this.entry(papers.terms.request.requestId);
      if (entry && !this.hasBundle(entry)) await this.waiting.storePart(entry.id, BUNDLE, papers);
      return entry !== undefined;
    });
  }

  discard(id: string, isDue: (entry: Entry) => boolean = () => true): Promise<void> {
    return this.coordinator.locked(async () => {
      const entry = await this.entry(id);
      // A rejection stands for its hour.
      if (entry && !entry.answered && isDue(entry)) await this.waiting.remove(entry);
    });
  }

  async open(id: string): Promise<Gathered> {
    const entry = await this.entry(id);
    const gathered = entry && !entry.answered && (await this.read(entry));
    if (gathered) return gathered;
    const why = 'it has run, lapsed or been rejected, or the policy has changed';
    throw new ForewritError('REQUEST-STALE', `request ${id} takes no approvals: ${why}. See \`forewrit pending\``);
  }

  async approve(id: string, signer: Signer, role: string | undefined): Promise<void> {
    await this.accept(await signAnswer((await this.open(id)).papers, signer, role, this.clock));
  }

  /** Keeps an answer only if the core finds nothing wrong with it, so that a bad one cannot spoil the others. */
  accept({ artifact, approvals: offered }: ApproverAnswer): Promise<void> {
    const { coordinator, clock } = this;
    const { payload, signer, expires } = artifact.body;
    return whenHealthy(coordinator, async () => {
      const id = payload.request;
      const { papers, approvals } = await this.open(id);
      const { name, seats } = placeOf(papers, signer);
      const { terms } = papers;
      const approval = offered.find(({ role }) => seats.some((seat) => seat.role === role));
      if (!approval) throw refused('the role that it was signed for has been filled');
      if (clock.now() >= expires) throw refused('it was signed more than an hour ago');
      if (payload.binding !== bundleOf(papers, clock).binding.action_sha256) throw refused('it is for another action');
      const { role, document, signature } = approval;
      const part = `approval-${terms.seats.findIndex((seat) => seat.role === role)}`;
      const fault = await this.#faultOf(id, { ...papers.files, ...approvals, ...filesOf(id, part, approval) });
      if (fault)
        throw refused(
          fault === 'artifact_not_current' ? "it is dated ahead of this machine's clock" : `it fails as ${fault}`,
        );
      const { issuer_id, issued_at, claims } = parseDocument<{
        issuer_id: string;
        issued_at: string;
        claims: { role: string };
      }>(document);
      if (issuer_id !== partyId(name) || claims.role !== roleId(terms.profile, role))
        throw refused("it is not this approver's, for this role");
      if (Date.parse(issued_at) < Date.parse(terms.request.created))
        throw refused("it is dated before the request, so the signer's clock is behind");
      // The receipt comes first, so that no approval can be used that is not on the record.
      await record(coordinator, [{ event: Event.OVERRIDE, approver: name, request: id, artifact }]);
      const seated: Seated = { '@format': SEAT_FORMAT, role, approver: name, document, signature };
      await this.waiting.storePart(id, part, seated);
    });
  }
}

function filesOf(id: string, part: string, { document, signature }: SignedApproval): Files {
  const path = `${requestPaths(id).artifacts}${part}.json`;
  return { [path]: document, [`${path}.sig`]: signature };
}

const refused = (why: string): Error =>
  new ForewritError(
    'ANSWER-INVALID',
    `the approval was not taken: ${why}. Sign again from \`forewrit pending ID --out FILE\``,
  );
