// A case: every input of one decision. It is private; the receipt holds only its digest, which the salt hides.
import { Span, Writer } from '../bytes';
import { writeCanonical } from '../json/write';
import { Members } from '../members';
import { writeVisible } from './arguments';
import { Decision } from './decision';

export const CASE_FORMAT = 'forewrit-case/1';

/** What the cases of one commit have in common. */
@final
export class CaseWriter {
  readonly out: Writer;

  constructor(
    private readonly moment: Span,
    private readonly store: Span,
    private readonly wholeArguments: bool,
    capacity: i32,
  ) {
    this.out = new Writer(capacity);
  }

  /** Adds a line and gives it without its newline. */
  write(decision: Decision, salt: Span, seq: i64): Span {
    const start = this.out.length;
    const members = new Members(this.out).code('@format', CASE_FORMAT);
    const args = decision.args;
    const operation = decision.operation;
    if (args !== null && this.wholeArguments) writeCanonical(members.key('args'), args);
    else if (args !== null && operation !== null) writeVisible(members.key('args'), operation.args, args);
    else if (args !== null) members.key('args').ascii('null');
    members.text('argsDigest', decision.argumentsDigest()).text('authority', decision.authority.digest);
    writeCanonical(members.json('moment', this.moment).key('request'), decision.request.json);
    const line = members.text('salt', salt).count('seq', seq).text('store', this.store).end().span(start);
    this.out.byte(0x0a);
    return line;
  }
}
