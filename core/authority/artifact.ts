// The one signed envelope. Its signature covers the whole body: domain, kind, role, signer, authorization and payload.
import { fromHex, Span, Writer } from '../bytes';
import { Claims } from '../ed25519';
import { closed, countOf, hexOf, objectOf, textOf } from '../fields';
import { Json } from '../json/value';
import { canonical } from '../json/write';
import { reject } from '../problem';
import { digestHex } from '../sha256';

const DOMAIN = 'forewrit/artifact/v1';
const MAX_ARTIFACT_BYTES: i32 = 4 << 20;
export const DEPLOYMENT_BYTES: i32 = 16;
export const SIGNATURE_BYTES: i32 = 64;

export const enum Role {
  Receipts,
  Policy,
  Adapters,
  Rules,
  Overrides,
  Recovery,
  Root,
}

export const ROLES =
  'receipt-signer policy-administrator adapter-publisher rule-publisher override-authorizer recovery-administrator root';

export function signingMessage(digest: Span): Span {
  return new Writer().ascii(DOMAIN).byte(0x0a).bytes(digest).span();
}

@final
export class Artifact {
  readonly digest: Span;
  readonly deployment: Span;
  readonly authorization: Span;
  readonly prev: Span;
  readonly role: Span;
  readonly signer: Span;
  readonly generation: i64;
  readonly issued: i64;
  readonly expires: i64;
  readonly payload: Json;
  private readonly signature: Span;

  constructor(
    signed: Json,
    readonly kind: string,
  ) {
    const body = objectOf(signed, 'body');
    const bytes = canonical(body);
    this.digest = digestHex(bytes);
    this.deployment = hexOf(body, 'deployment', DEPLOYMENT_BYTES);
    this.authorization = hexOf(body, 'authorization');
    this.prev = hexOf(body, 'prev');
    this.role = textOf(body, 'role');
    this.signer = hexOf(body, 'signer');
    this.generation = countOf(body, 'generation');
    this.issued = countOf(body, 'issued');
    this.expires = countOf(body, 'expires');
    this.payload = objectOf(body, 'payload');
    this.signature = hexOf(signed, 'signature', SIGNATURE_BYTES);
    hexOf(body, 'salt', 16);
    closed(signed, 'body signature');
    closed(body, 'authorization deployment domain expires generation issued kind payload prev role salt signer');
    if (!textOf(body, 'domain').is(DOMAIN) || !textOf(body, 'kind').is(kind))
      this.fail('is of another kind or version');
    if (bytes.length > MAX_ARTIFACT_BYTES) this.fail('is over the limit of 4 MiB');
  }

  fail(what: string): void {
    reject('the artifact', Span.of(this.kind), what);
  }

  claim(claims: Claims, tag: u32 = 0): void {
    if (!claims.add(tag, fromHex(this.signer), signingMessage(this.digest), fromHex(this.signature))) {
      this.fail('has a signature that no honest signer makes');
    }
  }
}
