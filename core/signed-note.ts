// Signed notes (c2sp.org/signed-note, v1.0.0) with Ed25519 keys: a text, an empty line, and a line for each signature.
import { fromBase64 } from './base64';
import { DIGEST_BYTES, Span, sameBytes, Writer } from './bytes';
import { Claims } from './ed25519';
import { findInvalidUtf8 } from './json/utf8';
import { reject, rejected } from './problem';
import { sha256 } from './sha256';

const MAX_NOTE_BYTES: i32 = 1 << 20;
const MAX_SIGNATURES: i32 = 100;
const KEY_ID_BYTES: i32 = 4;
const ED25519: u32 = 1;
/** An em dash and a space, as they lie in memory. */
const SIGNATURE_MARK: u32 = 0x209480e2;

@final
export class SignedNote {
  /** What is signed. It ends with a line feed. */
  readonly text: Span;
  private readonly names: Span[] = [];
  private readonly signatures: Span[] = [];

  constructor(note: Span) {
    let split = 0;
    if (note.length > MAX_NOTE_BYTES) reject('it is over the limit of 1 MiB');
    for (let at = 0; at < min(note.length, MAX_NOTE_BYTES); at++) {
      const byte = note.at(at);
      if (byte === 0x0a && at > 0 && note.at(at - 1) === 0x0a) split = at;
      if (byte === 0x0d) reject('a tool re-saved it with CRLF line ends, and signed lines end in LF');
      if (byte < 0x20 && byte !== 0x0a) reject('it holds a control character');
    }
    this.text = note.slice(0, split);
    if (split === 0 || findInvalidUtf8(note) >= 0 || note.at(note.length - 1) !== 0x0a)
      reject('it is not a signed note');
    for (let at = split + 1; at < note.length && !rejected();) {
      const newline = note.indexOf(0x0a, at);
      this.readSignature(note.slice(at, newline));
      at = newline + 1;
    }
  }

  /** Claims every signature that names this key, and says whether there was one. All others are ignored. */
  claim(claims: Claims, name: Span, key: Span): bool {
    const id = Span.allocate(DIGEST_BYTES);
    sha256(new Writer().bytes(name).byte(0x0a).byte(ED25519).bytes(key).span(), id.start);
    let found = false;
    for (let i = 0; i < this.names.length; i++) {
      const signed = this.signatures[i];
      if (!this.names[i].equals(name) || !sameBytes(signed.start, id.start, KEY_ID_BYTES)) continue;
      if (!claims.add(0, key, this.text, signed.slice(KEY_ID_BYTES, signed.length))) reject('its signature is wrong');
      found = true;
    }
    return found;
  }

  private readSignature(line: Span): void {
    const space = line.indexOf(0x20, 4);
    const name = line.slice(4, max(space, 4));
    const signed = fromBase64(line.slice(space + 1, line.length));
    const isSound = name.length > 0 && load<u32>(line.start) === SIGNATURE_MARK && name.indexOf(0x2b) < 0;
    if (!isSound || signed.length <= KEY_ID_BYTES) reject('a signature line is malformed');
    this.names.push(name);
    if (this.signatures.push(signed) > MAX_SIGNATURES) reject('it is over the limit of 100 signatures');
  }
}
