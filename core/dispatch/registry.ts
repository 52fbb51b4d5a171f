// Who may sign what, and the envelope that every piece of evidence comes in.
import { Span, Writer } from '../bytes';
import { Json, Kind } from '../json/value';
import { readKey } from './cosign';
import { Document, Files, isFileName } from './files';
import { claimsShape, hasShape, Shape } from './shapes';
import { timeAt } from './time';
import { at, isToken, lists, lookUp, says, textAt } from './values';
import { need } from './verdict';

@final
export class Registry {
  constructor(
    private readonly files: Files,
    private readonly json: Json,
    private readonly now: i64,
  ) {}

  identity(id: Json): Json {
    const record = lookUp(this.json, 'identities', id);
    need(this.isActive(record, Shape.IDENTITY), 'identity_inactive_or_revoked');
    return record;
  }

  /** The key with which an issuer may sign artifacts of this type. */
  key(issuer: Json, id: Json, type: Span): Span {
    need(lists(at(this.identity(issuer), 'can_issue'), type), 'issuer_not_authorized');
    const record = lookUp(this.json, 'keys', id);
    need(this.isActive(record, Shape.KEY), 'signing_key_inactive_or_revoked');
    const isOwn = at(record, 'owner_id').raw.equals(issuer.raw);
    need(isOwn && lists(at(record, 'artifact_types'), type), 'signing_key_not_authorized');
    const name = at(record, 'file_name');
    need(isFileName(name), 'registry_key_path_invalid');
    const path = new Writer().ascii('control/keys/').bytes(name.text).span();
    return readKey(this.files.bytes(path, 'trusted_key_unavailable'));
  }

  /** `skew` is how far the signer's clock may be from ours. */
  envelope(path: Span, skew: i64): Document {
    const artifact = this.files.unsigned(path, Shape.ENVELOPE);
    const json = artifact.json;
    const type = textAt(json, 'artifact_type');
    const shape = claimsShape(type);
    need(says(json, 'schema_version', 'aidefend.h018.signed_artifact.v2'), 'artifact_schema_version_unsupported');
    need(shape.length > 0, 'artifact_type_unsupported');
    artifact.key = this.key(at(json, 'issuer_id'), at(json, 'key_id'), type);
    this.files.claim(artifact);
    const issued = timeAt(json, 'issued_at');
    need(this.now - skew < timeAt(json, 'expires_at') && issued <= this.now + skew, 'artifact_not_current');
    need(isToken(textAt(json, 'nonce')), 'artifact_nonce_invalid');
    need(hasShape(at(json, 'claims'), shape), 'typed_claim_schema_mismatch');
    return artifact;
  }

  private isActive(record: Json, shape: string): bool {
    return (
      hasShape(record, shape) &&
      says(record, 'status', 'active') &&
      this.now < timeAt(record, 'valid_until') &&
      (at(record, 'revoked_at').kind === Kind.Null || this.now < timeAt(record, 'revoked_at'))
    );
  }
}
