import type { LookupAddress } from 'node:dns';
import { once } from 'node:events';
import * as http from 'node:http';
import * as net from 'node:net';
import * as tls from 'node:tls';
import { getProxyUrl } from '@actions/http-client/lib/proxy';
import { authorityOf, type Target } from './addresses.js';

const CONNECT_MS = 30_000;

/** The operator's own proxy for a URL, by the same variables and rules as for GitHub's API. */
export function proxyFor(url: URL): URL | undefined {
  const proxy = getProxyUrl(url);
  // `proxy.example:3128` parses as a scheme and a path.
  return proxy && new URL(proxy.host ? proxy.href : `http://${proxy.href}`);
}

export function targetOf(url: URL): Target {
  const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));
  return { host: url.hostname.replace(/^\[|[\].]$/g, ''), port };
}

/** Connects to `addresses` where they are given, so that a name cannot change after it was judged. */
export async function connect(
  { host, port }: Target,
  addresses?: LookupAddress[],
): Promise<net.Socket> {
  if (addresses?.length === 0) throw new Error(`${host} does not resolve.`);
  const lookup: net.LookupFunction | undefined =
    addresses && ((_, __, done) => done(null, addresses));
  const socket = net.connect({ host, port, lookup, autoSelectFamily: true, allowHalfOpen: true });
  await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_MS) }).catch(
    (error: unknown) => {
      socket.destroy();
      throw error;
    },
  );
  // Whoever uses it sees it close.
  return socket.on('error', () => undefined);
}

/** A connection to a target, through a proxy. */
export async function tunnel(proxy: URL, target: Target): Promise<net.Socket> {
  const path = authorityOf(target);
  const request = requestOn(await connectTo(proxy), {
    method: 'CONNECT',
    path,
    headers: { host: path, ...proxyLogin(proxy) },
  });
  const signal = AbortSignal.timeout(CONNECT_MS);
  const [{ statusCode }, socket, head] = (await once(request.end(), 'connect', { signal })) as [
    http.IncomingMessage,
    net.Socket,
    Buffer,
  ];
  socket.on('error', () => undefined).unshift(head);
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`your proxy answered ${String(statusCode)}`);
}

/** Starts a request to a URL, directly or through the operator's proxy. */
export async function startRequest(
  url: URL,
  {
    addresses,
    ...options
  }: { method?: string; headers: http.OutgoingHttpHeaders; addresses?: LookupAddress[] },
): Promise<http.ClientRequest> {
  const target = targetOf(url);
  const isSecure = url.protocol === 'https:';
  const proxy = proxyFor(url);
  const headers = { ...options.headers, host: url.host };
  if (proxy && !isSecure) {
    const whole = { ...options, path: url.href, headers: { ...headers, ...proxyLogin(proxy) } };
    return requestOn(await connectTo(proxy), whole);
  }
  const socket = await (proxy ? tunnel(proxy, target) : connect(target, addresses));
  const path = url.pathname + url.search;
  return requestOn(isSecure ? secured(socket, target) : socket, { ...options, path, headers });
}

/** Without the headers that are about one connection. */
export function passedOn(headers: http.IncomingHttpHeaders): http.OutgoingHttpHeaders {
  const isOfHop = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/;
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !isOfHop.test(name)));
}

function requestOn(socket: net.Socket, options: http.RequestOptions): http.ClientRequest {
  const request = http.request({ ...options, createConnection: () => socket });
  return request.on('error', () => undefined);
}

async function connectTo(proxy: URL): Promise<net.Socket> {
  if (!/^https?:$/.test(proxy.protocol)) throw new Error('your proxy is no HTTP proxy');
  const socket = await connect(targetOf(proxy));
  return proxy.protocol === 'https:' ? secured(socket, targetOf(proxy)) : socket;
}

function secured(socket: net.Socket, { host }: Target): net.Socket {
  return tls.connect({ socket, host, servername: net.isIP(host) ? undefined : host });
}

function proxyLogin({ username, password }: URL): http.OutgoingHttpHeaders {
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  return username ? { 'proxy-authorization': `Basic ${login}` } : {};
}
