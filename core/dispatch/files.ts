// The files of a bundle, and the signatures on them that the verdict depends on.
import { Span, toHex } from '../bytes';
import { Profile, parse, sawFloat } from '../json/parse';
import { Json, Kind } from '../json/value';
import { canonical } from '../json/write';
import { Items, Members } from '../members';
import { digestHex } from '../sha256';
import { readKey, readSignature } from './cosign';
import { hasShape } from './shapes';
import { ABSENT, at, join, spells, wholeAt } from './values';
import { need, needPresent, stopped } from './verdict';

export const MAX_DOCUMENT_DEPTH: i32 = 512;

@final
export class Document {
  json: Json = ABSENT;
  readonly digest: Span;
  /** The key that signed it. */
  key: Span;

  constructor(
    readonly path: Span,
    readonly bytes: Span,
  ) {
    this.digest = digestHex(bytes);
    this.key = bytes.slice(0, 0);
  }

  read(shape: string): Document {
    const json = parse(this.bytes, MAX_DOCUMENT_DEPTH, Profile.Dispatch);
    need(json !== null, 'artifact_json_invalid');
    if (json === null) return this;
    need(hasShape(json, shape), 'artifact_schema_mismatch');
    need(!sawFloat(), 'floating_point_not_allowed');
    need(join(canonical(json, Profile.Dispatch), '\n').equals(this.bytes), 'artifact_not_canonical');
    this.json = json;
    return this;
  }
}

@final
export class Files {
  /** In the order of checking. None is added after a failure, so a forged one always comes before the failure. */
  readonly claims: Items = new Items();
  private claimCount: i64 = 0;

  constructor(
    /** By path: `from` and `to` in the content; or `irregular` or `oversized`, if the host would not read it. */
    readonly index: Json,
    private readonly content: Span,
    /** The number of the claim that the host found forged when it last ran this check, or -1. */
    private readonly forged: i64,
  ) {}

  /** Empty, with the check failed, if the file is not there. */
  bytes(path: Span, missing: string): Span {
    const found = this.index.find(path);
    const entry = found === null ? ABSENT : found;
    needPresent(found !== null, missing);
    need(at(entry, 'irregular') === ABSENT, 'file_not_regular');
    need(at(entry, 'oversized') === ABSENT, 'file_too_large');
    return stopped() ? path.slice(0, 0) : this.content.slice(<i32>wholeAt(entry, 'from'), <i32>wholeAt(entry, 'to'));
  }

  unsigned(path: Span, shape: string): Document {
    return new Document(path, this.bytes(path, 'required_artifact_missing')).read(shape);
  }

  signed(path: Span, keyPath: string, shape: string): Document {
    const document = new Document(path, this.bytes(path, 'signed_input_missing'));
    document.key = readKey(this.bytes(Span.of(keyPath), 'signed_input_missing'));
    this.claim(document);
    return document.read(shape);
  }

  claim(document: Document): void {
    const bundle = this.bytes(join(document.path, '.sig'), 'signed_input_missing');
    const signature = readSignature(bundle, document.key);
    need(signature !== null && this.claimCount++ !== this.forged, 'signature_invalid');
    if (stopped() || signature === null) return;
    const claim = new Members(this.claims.next()).text('path', document.path).text('digest', document.digest);
    claim.text('key', toHex(document.key)).text('signature', toHex(signature)).end();
  }
}

/** Whether a registry's value names a file of one folder, and nothing outside it. */
export function isFileName(name: Json): bool {
  const text = name.text;
  return name.kind === Kind.String && text.indexOf(0x2f) < 0 && text.indexOf(0) < 0 && !spells(text, '.');
}
