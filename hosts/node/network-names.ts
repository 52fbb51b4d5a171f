// One spelling for each host and address, so that another spelling gets past no rule.

const MAX_HOST_LENGTH = 253;
/** Punycode is quadratic, so long input is refused before the parser sees it. */
const MAX_SPELLING_LENGTH = 1024;
/** The URL parser would drop or decode these, or take them for the end of the host. */
const NOT_IN_HOST = /[\s\p{Cc}/\\?#@%]/u;
const IPV6 = /^(?:\[([\da-f:.]+)\]|([\da-f:.]+))$/i;
const IPV4_MAPPED = /^\[::ffff:([\da-f]{1,4}):([\da-f]{1,4})\]$/;
const LABELS = /^[a-z\d_-]+(?:\.[a-z\d_-]+)*$/;
const PLAIN_ADDRESS = /^([A-Za-z\d._+='-]+)@([^@]+)$/;

function parseHost(text: string): string | undefined {
  try {
    return new URL(`http://${text}/`).hostname;
  } catch {
    return undefined;
  }
}

function normalIpv6(text: string): string | undefined {
  const [, bracketed, bare] = IPV6.exec(text) ?? [];
  const address = bracketed ?? bare;
  const host = address && parseHost(`[${address}]`);
  const halves = IPV4_MAPPED.exec(host ?? '')?.slice(1);
  if (!halves) return host;
  return halves
    .map((half) => Number.parseInt(half, 16))
    .flatMap((half) => [half >> 8, half & 0xff])
    .join('.');
}

/** Lower-case punycode with no trailing dot, dotted-decimal IPv4, or bracketed IPv6. Undefined unless only a host. */
export function normalHost(text: string): string | undefined {
  if (text.length > MAX_SPELLING_LENGTH || NOT_IN_HOST.test(text)) return undefined;
  if (text.includes(':')) return normalIpv6(text);
  const host = parseHost(text)?.replace(/\.$/, '');
  return host !== undefined && host.length <= MAX_HOST_LENGTH && LABELS.test(host) ? host : undefined;
}

/** One plain address with a normal host. Whatever a mailer could read as a second recipient or a route is undefined. */
export function normalEmail(text: string): string | undefined {
  const [, local, domain] = PLAIN_ADDRESS.exec(text) ?? [];
  const host = domain && normalHost(domain);
  return host && `${local}@${host}`;
}
