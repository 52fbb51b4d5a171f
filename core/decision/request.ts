// A call without its arguments: what the caller said, and the facts about it that only the host can know.
import { MALFORMED, Taints, UNTRUSTED } from '../authority/taints';
import { Span } from '../bytes';
import { Json, Kind } from '../json/value';
import { takeProblem } from '../problem';
import { Envelope, MAX_PARENTS } from './envelope';

const MAX_IDENTITY_BYTES: i32 = 1024;

@final
export class Request {
  operation: Span | null = null;
  agent: Span | null = null;
  subject: Span | null = null;
  tenant: Span | null = null;
  purpose: Span | null = null;
  taints: u32 = UNTRUSTED;
  malformed: bool = false;
  /** The reason for which the host could not take the call as it was given. */
  fault: Span | null = null;
  /** The reason for which the host cannot honour an allow or an ask. */
  withheld: Span | null = null;
  /** The case of an allow that could not be recorded, and that this decision replaces. */
  original: Span | null = null;
  /** The id of the waiting request. */
  waiting: Span | null = null;
  approval: Json | null = null;
  /** The gate decision that passed this request's approvals. The dispatcher verifies it, after the allow. */
  dispatch: Json | null = null;
  places: Json | null = null;

  constructor(
    readonly json: Json,
    taints: Taints,
  ) {
    for (let item = json.first; item !== null; item = item!.next) {
      const key = item.key;
      if (key.is('agent')) this.agent = this.identity(item);
      else if (key.is('operation')) this.operation = this.identity(item);
      else if (key.is('subject')) this.subject = this.identity(item);
      else if (key.is('tenant')) this.tenant = this.identity(item);
      else if (key.is('purpose')) this.purpose = this.identity(item);
      else if (key.is('session')) this.identity(item);
      else if (key.is('inputs')) this.addInputs(item, taints);
      else if (key.is('carried')) this.addCarried(item, taints);
      else if (key.is('places')) this.places = item;
      else if (key.is('fault')) this.fault = this.identity(item);
      else if (key.is('withheld')) this.withheld = this.identity(item);
      else if (key.is('original')) this.original = this.identity(item);
      else if (key.is('waiting')) this.waiting = this.identity(item);
      else if (key.is('override')) this.approval = item;
      else if (key.is('dispatch')) this.dispatch = item;
      else this.malformed = true;
    }
    if (this.operation === null || this.agent === null) this.malformed = true;
  }

  private identity(item: Json): Span | null {
    const text = item.kind === Kind.String ? item.text : null;
    if (text !== null && text.length > 0 && text.length <= MAX_IDENTITY_BYTES) return text;
    this.malformed = true;
    return null;
  }

  private addInputs(inputs: Json, taints: Taints): void {
    if (inputs.kind !== Kind.Array || inputs.size > MAX_PARENTS) {
      this.taints |= MALFORMED;
      return;
    }
    for (let item = inputs.first; item !== null; item = item!.next) {
      const names = Envelope.read(item).taints.sorted;
      if (takeProblem() !== null) this.taints |= MALFORMED;
      for (let i = 0; i < names.length; i++) {
        const bit = taints.bitOf(names[i]);
        // A misspelt taint would otherwise get past the rule that was written for it.
        if (bit === 0) this.malformed = true;
        this.taints |= bit;
      }
    }
  }

  /** What the session has gathered. It may hold names from an earlier manifest, which no rule can read now. */
  private addCarried(carried: Json, taints: Taints): void {
    if (carried.kind !== Kind.Array) this.taints |= MALFORMED;
    for (let item = carried.first; item !== null; item = item!.next) {
      this.taints |= item.kind === Kind.String ? taints.bitOf(item.text) : MALFORMED;
    }
  }
}
