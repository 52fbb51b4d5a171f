import { Fault } from '../../core/codes.js';

/** `format`: the bytes are not a log as a gate writes it. `tampering`: they are, but not the one that was signed. */
export type FaultKind = 'format' | 'tampering' | 'trust';

export interface LogFault {
  code: string;
  kind: FaultKind;
  /** Null where the fault is that something is not there. */
  file: string | null;
  line: number | null;
  message: string;
}

const RESTORE = 'Get the file again from its source, as binary';

const FAULTS: Record<string, [FaultKind, string]> = {
  [Fault.NOT_A_LOG]: ['format', 'this is not a Forewrit log: it does not start with a segment header'],
  [Fault.VERSION]: ['format', 'this log has a format version that this verifier does not know. Use a newer Forewrit'],
  [Fault.CRLF]: [
    'format',
    `a tool re-saved this file with CRLF line ends, and signed lines end in LF. ${RESTORE}, or convert it back`,
  ],
  [Fault.BYTE_ORDER_MARK]: ['format', `a tool re-saved this file with a byte-order mark. ${RESTORE}`],
  [Fault.MALFORMED]: [
    'format',
    `this line is not a header, receipt or seal in canonical form: it was reformatted, damaged or edited. ${RESTORE}`,
  ],
  [Fault.TOO_LONG]: ['format', 'this is over the limit of 256 KiB for a line, or of 8 MiB for a commit'],
  [Fault.TORN]: [
    'format',
    'the file ends in the middle of a commit: a crash or a copy cut it short. After a crash, run `forewrit recover`',
  ],
  [Fault.OTHER_DEPLOYMENT]: ['trust', 'this log belongs to another deployment. Use the trust.json that came with it'],
  [Fault.AUTHORIZATION_UNKNOWN]: [
    'trust',
    'this seal names a signer authorization that the trust file lacks. Get the newest trust.json; if this is it, the seal was changed',
  ],
  [Fault.HEADER]: ['tampering', 'this header does not go on from where the segment before it ends'],
  [Fault.SEQUENCE]: ['tampering', 'this line is out of sequence: a line was dropped, repeated or moved here'],
  [Fault.CHANGED]: ['tampering', "this line was changed after it was sealed, or the next line's link to it was"],
  [Fault.SEAL]: ['tampering', 'this seal does not go on from the seal or header before it'],
  [Fault.SIGNATURE]: [
    'tampering',
    'the signature here is wrong: what it covers was changed, or it was made with another key',
  ],
  [Fault.SIGNER]: ['tampering', 'this was signed by a key that was not authorized for it, or was no longer'],
  [Fault.EVENT]: ['tampering', 'a fallback log may hold only denials and quarantines'],
  [Fault.SEGMENT_MISSING]: ['tampering', 'a segment before this one is missing, and no prune receipt accounts for it'],
  [Fault.SEGMENT_REPEATED]: ['tampering', 'this segment is given twice. Leave out the copy'],
  [Fault.FORKED]: ['tampering', 'the log differs here from a head that is known: it was rolled back and written again'],
  [Fault.TRUNCATED]: ['tampering', 'the log ends before a head that is known: its newest commits are missing'],
  'PROOF-MALFORMED': ['format', 'this is not a proof of version 1. Get the file again as `forewrit prove` wrote it'],
  'PROOF-NOT-INCLUDED': ['tampering', 'the seal does not cover this receipt: the receipt or its path was changed'],
  'PROOF-CASE-MISMATCH': ['tampering', 'the disclosed case is not the one that the receipt names'],
  'PROOF-CASE-MISSING': ['format', 'this proof discloses no case to compare with. Ask for one made with --disclose'],
  'PROOF-ARGUMENTS-DIFFER': ['tampering', 'the call was made with other arguments than the ones given'],
};

export function describeFault(code: string, file: string | null, line: number | null): LogFault {
  const [kind, message] = FAULTS[code] as [FaultKind, string];
  return { code, kind, file, line, message };
}
