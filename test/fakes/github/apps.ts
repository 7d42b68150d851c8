import { generateKeyPairSync, randomBytes, verify } from 'node:crypto';
import { HttpError } from './server.js';

const HOUR_MS = 3_600_000;
let keys;

/**
 * GitHub Apps. `github.addApp(slug, { permissions, repos })` installs one on those repos, and returns
 * it with its `id` and `privateKey`. Each token that it mints is kept in its `minted`.
 */
export function apps(github) {
  const all = new Map();
  github.addApp = (slug, { permissions, repos }) => {
    keys ??= generateKeyPairSync('rsa', { modulusLength: 2048 });
    const privateKey = keys.privateKey.export({ type: 'pkcs1', format: 'pem' });
    const id = String(1000 + all.size);
    const app = { id, slug, privateKey, repos, minted: [] };
    app.permissions = { metadata: 'read', ...permissions };
    all.set(id, app);
    return app;
  };

  /** A JWT is let in as a token that can do nothing but what the routes below allow. */
  github.jwtOf = (jwt) => {
    const [header, payload, signature] = jwt.split('.');
    if (!signature || jwt.startsWith('ghs_')) return undefined;
    const signed = Buffer.from(`${header}.${payload}`);
    if (!verify('RSA-SHA256', signed, keys.publicKey, Buffer.from(signature, 'base64url'))) return;
    const { iss, iat, exp } = JSON.parse(Buffer.from(payload, 'base64url'));
    const now = (Date.now() + github.skewMs) / 1000;
    const app = all.get(String(iss));
    if (!app || iat > now || exp < now || exp > now + 600) return undefined;
    return { app, permissions: {}, repos: [], limit: 5000, used: { core: 0 }, resetsInSeconds: 1 };
  };

  const appOf = ({ app }) => {
    if (!app) throw new HttpError(401, 'A JSON web token could not be decoded');
    return app;
  };
  const installationId = (owner) => [...github.accounts.keys()].indexOf(owner) + 1;

  github.route('GET /repos/{owner}/{repo}/installation', undefined, ({ token, repo }) => {
    const { repos, slug, permissions } = appOf(token);
    if (!repo || !repos.includes(repo.fullName)) throw new HttpError(404, 'Not Found');
    const id = installationId(repo.owner);
    return { id, app_slug: slug, permissions, html_url: `${github.url}/installations/${id}` };
  });

  github.route(
    'POST /app/installations/{id}/access_tokens',
    undefined,
    ({ token, params, body }) => {
      const app = appOf(token);
      const owner = [...github.accounts.keys()][params.id - 1];
      const installed = app.repos.filter((name) => name.startsWith(`${owner}/`));
      if (installed.length === 0) throw new HttpError(404, 'Not Found');
      const repos = body.repositories?.map((name) => `${owner}/${name}`) ?? installed;
      if (!repos.every((name) => installed.includes(name))) {
        throw new HttpError(422, 'There is at least one repository that is not accessible');
      }
      const { permissions = app.permissions } = body;
      const isGranted = ([name, level]) => [level, 'write'].includes(app.permissions[name]);
      if (!Object.entries(permissions).every(isGranted)) {
        throw new HttpError(422, 'The permissions requested are not granted to this installation.');
      }
      const secret = `ghs_${app.id}_${[60, 200, 90].map((n) => randomBytes(n).toString('base64url')).join('.')}`;
      const expiresAt = Date.now() + github.skewMs + HOUR_MS;
      github.addToken(`${app.slug}[bot]`, { permissions, repos, secret, expiresAt });
      app.minted.push({ secret, repos, permissions });
      return { token: secret, expires_at: new Date(expiresAt).toISOString(), permissions };
    },
  );
}
