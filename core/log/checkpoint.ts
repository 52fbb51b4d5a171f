// Checkpoints (c2sp.org/tlog-checkpoint, v1.0.0): a signed note of three lines, which are origin, size and root.
import { Role } from '../authority/artifact';
import { Trust } from '../authority/trust';
import { fromBase64 } from '../base64';
import { DIGEST_BYTES, fromHex, Span, toHex, Writer } from '../bytes';
import { Claims } from '../ed25519';
import { MAX_COUNT } from '../fields';
import { Members } from '../members';
import { isName, Names } from '../names';
import { reject } from '../problem';
import { SignedNote } from '../signed-note';

/** Gives the known head that it stands for, which holds only if `claims` do. Notes a problem otherwise. */
export function openCheckpoint(trust: Trust, bytes: Span, claims: Claims): Span {
  if (bytes.length >= 3 && bytes.at(0) === 0xef) reject('a tool re-saved it with a byte-order mark');
  const note = new SignedNote(bytes);
  const text = note.text;
  const first = max(text.indexOf(0x0a), 0);
  const second = max(text.indexOf(0x0a, first + 1), first + 1);
  const origin = text.slice(0, first);
  const size = readSize(text.slice(first + 1, second));
  const root = fromBase64(text.slice(second + 1, max(text.length - 1, second + 1)));
  if (size < 0 || root.length !== DIGEST_BYTES) reject('its text is not an origin, a size and a root');

  const prefix = new Writer().ascii('forewrit/').bytes(trust.deployment).byte(0x2f).span();
  const store = origin.slice(min(prefix.length, first), first);
  if (!isName(store) || !origin.slice(0, prefix.length).equals(prefix)) reject('it is of another deployment');

  const keys = receiptKeys(trust).sorted;
  let isSigned = false;
  for (let i = 0; i < keys.length; i++) {
    if (!note.claim(claims, origin, fromHex(keys[i]))) continue;
    const retirement = trust.retirementOf(keys[i]);
    if (retirement === null || size <= retirement.lastSize(store)) isSigned = true;
    else reject('its key had been retired before the log reached that size');
  }
  if (!isSigned) reject('no receipt key in the trust file signed it');
  return new Members(new Writer())
    .text('root', toHex(root))
    .count('size', max(size, 0))
    .text('store', store)
    .end()
    .span();
}

function receiptKeys(trust: Trust): Names {
  const keys: Span[] = [];
  for (let i = 0; i < trust.authorizations.length; i++) {
    const grants = trust.authorizations[i].grants;
    for (let j = 0; j < grants.length; j++) if (grants[j].may(Role.Receipts)) keys.push(grants[j].key);
  }
  return new Names(keys);
}

/** Negative unless printing the number gives the same text. */
function readSize(text: Span): i64 {
  let size: i64 = 0;
  for (let at = 0; at < min(text.length, 16); at++) size = size * 10 + (text.at(at) & 15);
  return size <= MAX_COUNT && new Writer().decimal(size).span().equals(text) ? size : -1;
}
