import ipaddr from 'ipaddr.js';
import type { SandboxRules } from '../../support/context.js';

const MAX_NAMED = 10;

export interface Target {
  /** In lower case, and an IPv6 address without its brackets. */
  host: string;
  port: number;
}

/** `known` has the targets that the project's trusted code has reached, as `host:port`. */
export type NetworkRules = SandboxRules & { known?: readonly string[] };

export function authorityOf({ host, port }: Target): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

/** Undefined unless `text` is a host with a port, or with `port` to fall back on. */
export function targetIn(text: string, port?: number): Target | undefined {
  // The URL parser turns 0x7f.1 and 2130706433 into the address that they are.
  if (!/^[\w.:[\]-]{1,300}$/.test(text) || !URL.canParse(`http://${text}`)) return undefined;
  const host = new URL(`http://${text}`).hostname.replace(/^\[|[\].]$/g, '');
  const given = /:(\d+)$/.exec(text)?.[1];
  const chosen = given === undefined ? port : Number(given);
  return chosen === undefined ? undefined : { host, port: chosen };
}

/** Whether a list such as `[example.com, '*.example.com', 'example.com:8443']` names a target. */
export function isListed(hosts: readonly string[], { host, port }: Target): boolean {
  return hosts.some((entry) => {
    const isWild = entry.startsWith('*.');
    const listed = targetIn(entry.slice(isWild ? 2 : 0), port);
    return (
      listed?.port === port && (isWild ? host.endsWith(`.${listed.host}`) : host === listed.host)
    );
  });
}

export function isLoopback(host: string): boolean {
  return (
    host === 'localhost' || (ipaddr.isValid(host) && ipaddr.process(host).range() === 'loopback')
  );
}

/** The ports of this machine that appear on the sandbox's own localhost. */
export function openedPorts({ hosts, ports }: SandboxRules): number[] {
  const listed = hosts
    .flatMap((entry) => targetIn(entry) ?? [])
    .filter(({ host }) => isLoopback(host));
  return [...new Set([...ports, ...listed.map(({ port }) => port)])];
}

/** Why a target is refused by its name alone. Such a name is not even looked up, as that could carry data out. */
export function refusalOfName(rules: NetworkRules, target: Target): string | undefined {
  if (isAdmitted(rules, target)) return undefined;
  if (isLoopback(target.host))
    return `it is this machine. To allow it, add ${target.port} to sandbox.ports`;
  const fix = `To allow it, add ${target.host} to sandbox.hosts`;
  if (rules.network === 'listed') return `it is not listed. ${fix}`;
  if (rules.network !== 'project' || rules.known?.includes(authorityOf(target))) return undefined;
  return `no setup or check has reached it on the project's default branch. ${fix}`;
}

/** Why a target is refused, given all that its name resolves to. `own` are this machine's addresses. */
export function refusalOfAddresses(
  rules: SandboxRules,
  target: Target,
  { resolved, own }: { resolved: readonly string[]; own: readonly string[] },
): string | undefined {
  const addresses = resolved.map((address) => ipaddr.process(address));
  // Clouds hand out their credentials at such an address, so no name may stand for one.
  const linkLocal = addresses.find((address) => address.range() === 'linkLocal');
  if (linkLocal && !isListed(rules.hosts, { ...target, host: linkLocal.toString() })) {
    return `it is link-local. To allow it, add ${linkLocal.toString()} to sandbox.hosts`;
  }
  if (isAdmitted(rules, target)) return undefined;
  const fix = `To allow it, add ${target.host} to sandbox.hosts`;
  if (addresses.length === 0) return `its name does not resolve here. ${fix}`;
  const ours = own.map((address) => ipaddr.process(address).toString());
  if (addresses.some((address) => ours.includes(address.toString())))
    return `it is this machine. ${fix}`;
  return addresses.every(isPublic) ? undefined : `it has a private address. ${fix}`;
}

/** Names the hosts that were refused, and the line that allows them and keeps all other `rules`. It is Markdown. */
export function describeRefused(
  refused: readonly string[],
  rules: SandboxRules | undefined,
): string | undefined {
  const all = [...new Set(refused)].flatMap((authority) => targetIn(authority) ?? []);
  if (all.length === 0) return undefined;
  const shown = all.slice(0, MAX_NAMED);
  const more = all.length > shown.length ? ` and ${all.length - shown.length} more` : '';
  const said = `The sandbox refused ${shown.map((it) => `\`${authorityOf(it)}\``).join(', ')}${more}.`;
  const entryOf = (target: Target): string =>
    [80, 443].includes(target.port) && !target.host.includes(':')
      ? target.host
      : authorityOf(target);
  // Nobody is to be advised to open a cloud's credentials.
  const hosts = shown.filter(({ host }) => !isLoopback(host) && !isCloudService(host)).map(entryOf);
  const ports = shown.filter(({ host }) => isLoopback(host)).map(({ port }) => port);
  if (!rules || hosts.length + ports.length === 0) return said;
  const wider = { ...rules, hosts: [...rules.hosts, ...hosts], ports: [...rules.ports, ...ports] };
  return `${said} If the work needs that, and you trust it with the code, set this in botminter.yml: \`${lineOf(wider)}\``;
}

/** As YAML, without the keys that have their default. */
function lineOf(rules: SandboxRules): string {
  const quoted = (item: unknown): string =>
    typeof item === 'string' ? `'${item.replaceAll("'", "''")}'` : String(item);
  const keys = Object.entries(rules).flatMap(([key, value]: [string, unknown]) => {
    if (Array.isArray(value))
      return value.length > 0 ? `${key}: [${[...new Set(value)].map(quoted).join(', ')}]` : [];
    const isSet = typeof value === 'number' || typeof value === 'string';
    return isSet && value !== 'auto' && value !== 'project' ? `${key}: ${value}` : [];
  });
  return `sandbox: { ${keys.join(', ')} }`;
}

function isCloudService(host: string): boolean {
  const isLinkLocal = ipaddr.isValid(host) && ipaddr.process(host).range() === 'linkLocal';
  return isLinkLocal || host === CLOUD_HOST;
}

function isAdmitted(rules: SandboxRules, target: Target): boolean {
  const isOpened = isLoopback(target.host) && rules.ports.includes(target.port);
  return rules.network === 'open' || isOpened || isListed(rules.hosts, target);
}

// Azure's host agent, which hosted runners have, sits at an address that looks public.
const CLOUD_HOST = '168.63.129.16';
const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

function isPublic(address: ipaddr.IPv4 | ipaddr.IPv6): boolean {
  if (address.range() !== 'unicast') return false;
  return address.kind() === 'ipv4' ? address.toString() !== CLOUD_HOST : address.match(GLOBAL_IPV6);
}

/** Whether any public host may be reached, and so a provider be asked to search them. */
export function reachesTheWeb({ network }: SandboxRules): boolean {
  return network === 'public' || network === 'open';
}
