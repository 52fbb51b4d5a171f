import { fromUtf8, randomHex, toHex } from './bytes.js';
import type { Core } from './core.js';
import { type Artifact, type ArtifactKind, NO_DIGEST, type Payloads, type Role } from './formats.js';
import type { Signer } from './signer.js';

export const ROLE_OF: Record<ArtifactKind, Role | 'root'> = {
  'signer-authorization': 'root',
  adapter: 'adapter-publisher',
  'executable-bundle': 'adapter-publisher',
  policy: 'policy-administrator',
  revocation: 'policy-administrator',
  rule: 'rule-publisher',
  override: 'override-authorizer',
  recovery: 'recovery-administrator',
};

export interface Issue<Kind extends ArtifactKind> {
  kind: Kind;
  payload: Payloads[Kind];
  deployment: string;
  /** The digest of the signer authorization that grants the signer its role. */
  authorization: string;
  after?: Artifact<Kind> | undefined;
  issued: number;
  expires: number;
}

export function digestOf(core: Core, { body }: Pick<Artifact<ArtifactKind>, 'body'>): string {
  return fromUtf8(core.run('artifact_message', JSON.stringify(body))[1]);
}

export async function signArtifact<Kind extends ArtifactKind>(
  core: Core,
  signer: Signer,
  { after, ...issue }: Issue<Kind>,
): Promise<Artifact<Kind>> {
  const body: Artifact<Kind>['body'] = {
    domain: 'forewrit/artifact/v1',
    role: ROLE_OF[issue.kind],
    signer: signer.publicKey,
    generation: (after?.body.generation ?? 0) + 1,
    prev: after ? digestOf(core, after) : NO_DIGEST,
    salt: randomHex(16),
    ...issue,
  };
  const message = core.run('artifact_message', JSON.stringify(body))[0].slice();
  return { body, signature: toHex(await signer.sign(message)) };
}
