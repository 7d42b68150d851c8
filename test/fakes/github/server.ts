import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';

/** The first is what a request gets that names none. */
const API_VERSIONS = ['2022-11-28', '2026-03-10'];
const LEVELS = ['none', 'read', 'triage', 'write', 'admin'];
const atLeast = (level, wanted) => LEVELS.indexOf(level ?? 'none') >= LEVELS.indexOf(wanted);

/** Whether a request would change anything. */
export function isWrite({ method, path, body }) {
  return path === '/graphql' ? body.query.startsWith('mutation') : method !== 'GET';
}

/** Thrown by a route to answer with an error. */
export class HttpError extends Error {
  constructor(status, message, headers = {}) {
    super(message);
    Object.assign(this, { status, headers });
  }
}

/**
 * GitHub on loopback: accounts, tokens, permissions, ETags, paging and rate limits. What it serves
 * comes from modules, each a function that takes the fake and adds routes.
 */
export class FakeGitHub {
  /** By login: { login, type: 'User' | 'Organization' | 'Bot' }. */
  accounts = new Map();
  /** By `owner/name`. Modules keep their own state on a repo. */
  repos = new Map();
  tokens = new Map();
  /** Every API request so far: { method, path, body, version, login, status, cost }. */
  requests = [];
  /** Added to the real time. */
  skewMs = 0;
  /** How long a change to an issue takes to show in any list. A read by number is never late. */
  listLagMs = 0;
  /** GitHub uses both RATE_LIMITED and RATE_LIMIT. */
  rateLimitType = 'RATE_LIMITED';
  #routes = [];
  #rawHandlers = [];
  #faults = [];
  #delayed;
  #server = createServer((req, res) => void this.#serve(req, res));

  static async start(...modules) {
    const github = new FakeGitHub();
    for (const install of modules) install(github);
    await once(github.#server.listen(0, '127.0.0.1').unref(), 'listening');
    // A client's idle connection must not keep a worker alive.
    github.#server.on('connection', (socket) => socket.unref());
    github.url = `http://127.0.0.1:${github.#server.address().port}`;
    return github;
  }

  async stop() {
    this.#server.closeAllConnections();
    await new Promise((done) => this.#server.close(done));
  }

  /** The variables that point botminter here. */
  env(token?) {
    return {
      GITHUB_SERVER_URL: this.url,
      GITHUB_API_URL: this.url,
      GITHUB_GRAPHQL_URL: `${this.url}/graphql`,
      ...(token && { GH_TOKEN: token }),
    };
  }

  now() {
    return new Date(Date.now() + this.skewMs).toISOString().replace(/\.\d+Z$/, 'Z');
  }

  addAccount(login, type = login.endsWith('[bot]') ? 'Bot' : 'User') {
    if (!this.accounts.has(login)) this.accounts.set(login, { login, type });
    return this.accounts.get(login);
  }

  /** `collaborators` maps logins to read, triage, write or admin. The owner is an admin. */
  addRepo(fullName, { collaborators = {}, isPrivate = false, ...rest } = {}) {
    const [owner, name] = fullName.split('/');
    for (const login of [owner, ...Object.keys(collaborators)]) this.addAccount(login);
    // Issues and pull requests share their numbers: take one with `++repo.lastNumber`.
    const repo = { owner, name, fullName, isPrivate, lastNumber: 0, ...rest };
    repo.collaborators = { [owner]: 'admin', ...collaborators };
    this.repos.set(fullName, repo);
    return repo;
  }

  /**
   * `permissions` is like { issues: 'write', contents: 'read' }; without it the token may do all
   * that its account may. `repos` limits it to those repos. An `isFineGrained` one never reads
   * check runs. A `[bot]` login makes an App's token.
   */
  addToken(login, { permissions, repos, isFineGrained, limit = 5000, ...more } = {}) {
    const { secret = `ghp_fake${String(this.tokens.size).padStart(32, '0')}`, expiresAt } = more;
    const isApp = this.addAccount(login).type === 'Bot';
    const used = { core: 0, graphql: 0 };
    this.tokens.set(secret, {
      login,
      isApp,
      isFineGrained,
      permissions,
      repos,
      limit,
      expiresAt,
      used,
      resetsInSeconds: 3600,
    });
    return secret;
  }

  /** A workflow's GITHUB_TOKEN: one repo, and never workflows, projects or administration. */
  addWorkflowToken(fullName, permissions?) {
    const all = { contents: 'write', issues: 'write', pull_requests: 'write', actions: 'write' };
    const options = { permissions: permissions ?? all, repos: [fullName], limit: 1000 };
    return this.addToken('github-actions[bot]', options);
  }

  /** The token in an Authorization header, as the API or git sends it. */
  tokenOf(authorization = '') {
    const [scheme, value = ''] = authorization.split(' ');
    const isBasic = scheme.toLowerCase() === 'basic';
    const secret = isBasic ? Buffer.from(value, 'base64').toString().split(':')[1] : value;
    const token = this.tokens.get(secret);
    if (token?.expiresAt <= Date.now() + this.skewMs) return undefined;
    return token ?? (scheme.toLowerCase() === 'bearer' ? this.jwtOf?.(value) : undefined);
  }

  roleOf(login, repo) {
    return repo.collaborators[login] ?? (repo.isPrivate ? 'none' : 'read');
  }

  /** Whether the token itself carries a permission such as `issues:write`. */
  grants(token, need) {
    const [name, level] = need.split(':');
    return name === 'metadata' || !token.permissions || atLeast(token.permissions[name], level);
  }

  /** Whether a token may use a permission on a repo. `role` is what its account must be there. */
  allows(token, repo, need, role = need.split(':')[1]) {
    if (!repo.isPrivate && need.endsWith(':read')) return true;
    if (!token || (token.repos && !token.repos.includes(repo.fullName))) return false;
    return (
      this.grants(token, need) && (token.isApp || atLeast(this.roleOf(token.login, repo), role))
    );
  }

  /** Refuses as GitHub does: a repo that the token cannot see is not found. */
  demand(token, repo, need, role?) {
    if (!repo || !this.allows(token, repo, 'metadata:read')) throw new HttpError(404, 'Not Found');
    if (this.allows(token, repo, need, role)) return;
    const by = token.isApp ? 'integration' : 'personal access token';
    throw new HttpError(403, `Resource not accessible by ${by}`);
  }

  /**
   * Serves a route such as `GET /repos/{owner}/{repo}/pulls/{number}`, after demanding `need` (if
   * any) of its repo. The handler gets { params, query, headers, body, token, repo, reply }, may set
   * `reply.status`, and returns the JSON. An array that a GET returns is paged. With
   * `isFor({ params, repo })`, it takes only those requests, ahead of other routes.
   */
  route(route, need, handler, isFor?) {
    const [method, path] = route.split(' ');
    const source = path.replace(/\{(\w+)\*\}/g, '(?<$1>.+)').replace(/\{(\w+)\}/g, '(?<$1>[^/]+)');
    const served = { method, pattern: new RegExp(`^${source}$`), need, handler, isFor };
    this.#routes[isFor ? 'unshift' : 'push'](served);
  }

  /** Hands requests whose URL matches to `handler(req, res)` untouched, as git's need. */
  raw(pattern, handler) {
    this.#rawHandlers.push({ pattern, handler });
  }

  /**
   * Fails the next `times` API requests for which `when({ method, path, body })` holds. With
   * `landed` the request takes effect first. Status 0 drops the connection. Returns an undo.
   */
  fail(
    when,
    { status = 502, message = 'Server Error', headers = {}, landed = false, times = 1 } = {},
  ) {
    const fault = { when, error: new HttpError(status, message, headers), landed, times };
    this.#faults.push(fault);
    return () => void (fault.times = 0);
  }

  /** Keeps the next request for which `when` holds waiting. Resolves to the function that lets it go. */
  delay(when) {
    return new Promise((onArrival) => (this.#delayed = { when, onArrival }));
  }

  /** The points of quota spent so far, REST and GraphQL together. */
  get spent() {
    return this.requests.reduce((sum, { cost }) => sum + cost, 0);
  }

  async #serve(req, res) {
    const raw = this.#rawHandlers.find(({ pattern }) => pattern.test(req.url));
    if (raw) return raw.handler(req, res);
    const url = new URL(req.url, this.url);
    const text = String(await buffer(req).catch(() => ''));
    const token = this.tokenOf(req.headers.authorization);
    const request = { method: req.method, path: url.pathname, body: text ? JSON.parse(text) : {} };
    const version = req.headers['x-github-api-version'];
    const resource = url.pathname === '/graphql' ? 'graphql' : 'core';
    const reply = {
      status: req.method === 'POST' && resource === 'core' ? 201 : 200,
      headers: {},
      cost: 1,
    };
    if (this.#delayed?.when(request)) {
      const { onArrival } = this.#delayed;
      this.#delayed = undefined;
      await new Promise(onArrival);
    }
    const fault = this.#faults.find(({ when, times }) => times > 0 && when(request));
    if (fault) fault.times--;
    let json;
    try {
      if (fault && !fault.landed) throw fault.error;
      if (!token) throw new HttpError(401, 'Bad credentials');
      if (version && !API_VERSIONS.includes(version)) throw new HttpError(400, 'Bad Request');
      // GitHub says so wherever a later version changes a route, also to one who names the first.
      if (
        version !== API_VERSIONS.at(-1) &&
        req.method === 'POST' &&
        /\/issues$/.test(url.pathname)
      ) {
        reply.headers.deprecation = 'Tue, 10 Mar 2026 00:00:00 GMT';
        reply.headers.sunset = 'Fri, 10 Mar 2028 00:00:00 GMT';
      }
      const { headers } = req;
      json = JSON.stringify(
        await this.#answer({ ...request, headers, url, token, reply, resource }),
      );
      if (fault) throw fault.error;
    } catch (error) {
      Object.assign(reply, { status: error.status ?? 500, headers: { ...error.headers } });
      json = JSON.stringify({ message: error instanceof HttpError ? error.message : error.stack });
    }
    if (json === undefined && reply.status !== 302) reply.status = 204;
    if (req.method === 'GET' && reply.status === 200) {
      reply.headers.etag = `W/"${createHash('sha1').update(json).digest('hex')}"`;
      if (reply.headers.etag === req.headers['if-none-match'])
        Object.assign(reply, { status: 304, cost: 0 });
    }
    if (token) Object.assign(reply.headers, charge(token, resource, reply.cost));
    this.requests.push({
      ...request,
      version,
      login: token?.login,
      status: reply.status,
      cost: reply.cost,
    });
    if (reply.status === 0) return void req.socket.destroy();
    res.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
    res.end(reply.status === 304 ? undefined : json);
  }

  #match(method, path) {
    for (const route of this.#routes) {
      const found = route.method === method && route.pattern.exec(path);
      if (!found) continue;
      const params = Object.fromEntries(
        Object.entries(found.groups ?? {}).map(([key, value]) => [key, decodeURIComponent(value)]),
      );
      const repo = this.repos.get(`${params.owner}/${params.repo}`);
      if (route.isFor?.({ params, repo }) ?? true) return { route, params, repo };
    }
    throw new HttpError(404, 'Not Found');
  }

  async #answer({ method, path, headers, body, url, token, reply, resource }) {
    if (token.used[resource] >= token.limit) {
      const message = 'API rate limit exceeded';
      if (resource === 'graphql') return { errors: [{ type: this.rateLimitType, message }] };
      throw new HttpError(403, message);
    }
    const { route, params, repo } = this.#match(method, path);
    if (route.need) this.demand(token, repo, route.need);
    const query = Object.fromEntries(url.searchParams);
    const result = await route.handler({ params, query, headers, body, token, repo, reply });
    return method === 'GET' && Array.isArray(result) ? pageOf(result, url, reply) : result;
  }
}

function charge(token, resource, cost) {
  token.used[resource] += cost;
  return {
    'x-ratelimit-limit': token.limit,
    'x-ratelimit-remaining': Math.max(0, token.limit - token.used[resource]),
    'x-ratelimit-reset': Math.floor(Date.now() / 1000) + token.resetsInSeconds,
    'x-ratelimit-resource': resource,
  };
}

function pageOf(items, url, reply) {
  const size = Math.min(Number(url.searchParams.get('per_page') ?? 30), 100);
  const page = Number(url.searchParams.get('page') ?? 1);
  if (page * size < items.length) {
    url.searchParams.set('page', String(page + 1));
    reply.headers.link = `<${url}>; rel="next"`;
  }
  return items.slice((page - 1) * size, page * size);
}
