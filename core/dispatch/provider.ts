// The route to an action's observer and executor.
import { Span } from '../bytes';
import { Json, Kind } from '../json/value';
import { Bundle } from './bundle';
import { holderOf } from './cosign';
import { isFileName } from './files';
import { hasShape, Shape } from './shapes';
import { at, isFilled, lookUp, same, says, spells } from './values';
import { demote, insist, need, needPresent, stop, stopped } from './verdict';

const HTTPS = 'https://';

export function providerOf(bundle: Bundle): Json {
  const provider = lookUp(bundle.providers, 'providers', at(bundle.state, 'provider_profile'));
  need(hasShape(provider, Shape.PROVIDER), 'provider_profile_not_registered');
  if (says(provider, 'applicability', 'not_applicable'))
    stop('NOT_APPLICABLE', 'provider_marks_control_not_applicable');
  need(
    says(provider, 'applicability', 'required') && at(provider, 'supports_atomic_precondition').kind === Kind.True,
    'provider_cannot_enforce_atomic_precondition',
  );
  need(!same(provider, 'observer_issuer_id', provider, 'executor_issuer_id'), 'observer_not_independent_from_executor');
  checkUrl(at(provider, 'observer_url'));
  checkUrl(at(provider, 'executor_url'));
  checkTlsName(at(provider, 'ca_file'));
  checkTlsName(at(provider, 'client_cert_file'));
  checkTlsName(at(provider, 'client_key_file'));
  return provider;
}

/** Finds now, before the nonce is spent, what the specification finds only in a provider's reply. */
export function checkProviderKeys(bundle: Bundle, provider: Json): void {
  if (stopped()) return;
  const registry = bundle.registry;
  const observer = registry.key(
    at(provider, 'observer_issuer_id'),
    at(provider, 'observer_key_id'),
    Span.of('state_observation'),
  );
  const executor = registry.key(
    at(provider, 'executor_issuer_id'),
    at(provider, 'executor_key_id'),
    Span.of('execution_receipt'),
  );
  need(isFilled(observer) && isFilled(executor), 'signature_invalid');
  demote('provider_identity_unusable');
  insist(!holderOf(observer).equals(holderOf(executor)), 'observer_and_executor_share_key');
}

/** Whether the file is there is for the host that connects: a private key never enters the core. */
function checkTlsName(name: Json): void {
  need(isFileName(name), 'provider_tls_path_invalid');
  needPresent(isFilled(name.text) && !spells(name.text, '..'), 'provider_tls_material_missing');
}

function checkUrl(value: Json): void {
  const url = value.text.copy();
  for (let i = 0; i < url.length; i++) {
    const byte = url.at(i);
    if (byte - 0x41 < 26) store<u8>(url.start + i, byte | 0x20);
    insist(byte - 0x21 < 0x5e && byte !== 0x5c, 'provider_url_unusable');
  }
  const slash = url.indexOf(0x2f, HTTPS.length);
  const authority = url.slice(HTTPS.length, slash < 0 ? url.length : slash);
  need(value.kind === Kind.String, 'provider_url_invalid');
  need(
    url.startsWith(HTTPS) &&
      isFilled(authority) &&
      authority.at(0) !== 0x3a &&
      authority.indexOf(0x40) < 0 &&
      url.indexOf(0x3f) < 0 &&
      url.indexOf(0x23) < 0,
    'provider_url_not_fixed_https',
  );
  insist(isHostAndPort(authority), 'provider_url_unusable');
}

function isHostAndPort(authority: Span): bool {
  const bracketed = authority.startsWith('[');
  let i = <i32>bracketed;
  for (; i < authority.length; i++) {
    const byte = authority.at(i);
    if (byte - 0x61 >= 26 && byte - 0x30 >= (bracketed ? 11 : 10) && byte - 0x2d > 1 && byte !== 0x5f) break;
  }
  if (bracketed && (i === authority.length || authority.at(i++) !== 0x5d)) return false;
  if (i === authority.length) return true;
  if (authority.at(i++) !== 0x3a) return false;
  let port: u32 = 0;
  for (; i < authority.length && authority.at(i) - 0x30 < 10 && port < 65536; i++)
    port = port * 10 + authority.at(i) - 0x30;
  return i === authority.length && port - 1 < 65535;
}
