// A content envelope: the digest, source, parents and taints of a piece of content. Its id is the digest of the rest.
import { MAX_TAINTS } from '../authority/taints';
import { Span, Writer } from '../bytes';
import { has, hexOf, listOf, nameOf, namesOf } from '../fields';
import { Json } from '../json/value';
import { writeString } from '../json/write';
import { Items, Members } from '../members';
import { Names } from '../names';
import { reject } from '../problem';
import { digestHex } from '../sha256';

export const MAX_PARENTS: i32 = 256;

@final
export class Envelope {
  constructor(
    /** Null for content that has no bytes and no JSON form. */
    private readonly digest: Span | null,
    private readonly source: Span,
    private readonly parents: Names,
    readonly taints: Names,
  ) {}

  /** Notes a problem unless the envelope is as it was made, so that a taint cannot go missing on the way. */
  static read(json: Json): Envelope {
    const envelope = new Envelope(
      has(json, 'digest') ? hexOf(json, 'digest') : null,
      nameOf(json, 'source'),
      namesOf(json, 'parents', MAX_PARENTS),
      namesOf(json, 'taints', MAX_TAINTS),
    );
    if (!hexOf(json, 'id').equals(envelope.id())) reject('an envelope was changed after it was made');
    return envelope;
  }

  /** It has its own taints, all of its parents', and `untrusted`. */
  static derive(digest: Span | null, description: Json): Envelope {
    const taints = namesOf(description, 'taints').sorted;
    const parents: Span[] = [];
    taints.push(Span.of('untrusted'));
    for (let item = listOf(description, 'parents', MAX_PARENTS).first; item !== null; item = item!.next) {
      const inherited = Envelope.read(item).taints.sorted;
      for (let i = 0; i < inherited.length; i++) taints.push(inherited[i]);
      parents.push(hexOf(item, 'id'));
    }
    const envelope = new Envelope(digest, nameOf(description, 'source'), new Names(parents), new Names(taints));
    if (envelope.taints.count > MAX_TAINTS) reject('an envelope is over the limit of 32 taints');
    return envelope;
  }

  id(): Span {
    return digestHex(this.write(null));
  }

  write(id: Span | null): Span {
    const members = new Members(new Writer());
    if (this.digest === null) members.key('digest').ascii('null');
    members.text('digest', this.digest).text('id', id).json('parents', listText(this.parents));
    return members.text('source', this.source).json('taints', listText(this.taints)).end().span();
  }
}

function listText(names: Names): Span {
  const items = new Items();
  for (let i = 0; i < names.count; i++) writeString(items.next(), names.sorted[i]);
  return items.end();
}
