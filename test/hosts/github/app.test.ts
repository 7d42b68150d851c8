import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Git } from '../../../src/support/git/git.js';
import { appOf, githubFor } from '../../../src/hosts/github/app.js';
import { maskOf } from '../../../src/support/mask.js';
import { publish, startGitHub } from '../../helpers/hosted.js';
import { Sandbox } from '../../helpers/sandbox.js';

const box = new Sandbox();
const at = { owner: 'acme', repo: 'team' };
const need = { to: 'read it', permission: 'metadata' };
let github;

function contextOf({ id, privateKey }) {
  const env = { ...github.env(), BOTMINTER_APP_ID: id, BOTMINTER_APP_PRIVATE_KEY: privateKey };
  return box.context({ env });
}
const addApp = () =>
  github.addApp('crew', { permissions: { contents: 'read' }, repos: ['acme/team'] });
const read = (ctx) => githubFor(ctx, at, 'push').rest('GET /repos/{owner}/{repo}', at, need);
const list = (ctx, name) => new Git(ctx, box.dir).run(['ls-remote', '--', github.cloneUrl(name)]);

beforeAll(async () => {
  github = await startGitHub(box);
  for (const name of ['acme/team', 'acme/private']) publish(github, name);
  github.addRepo('acme/public');
});
afterAll(() => github.stop());

test.each([
  ['with CRLF', (key) => key.replaceAll('\n', '\r\n')],
  ['on one line', (key) => key.replaceAll('\n', ' ')],
  ['with escaped line ends, in quotes', (key) => JSON.stringify(key)],
])('a key %s works, and each of its lines is masked', async (_, retyped) => {
  const app = addApp();
  const ctx = contextOf({ ...app, privateKey: retyped(app.privateKey) });
  await read(ctx);
  expect(app.minted).toMatchObject([{ repos: ['acme/team'], permissions: { contents: 'read' } }]);
  const lines = [app.privateKey.split('\n')[2], app.minted[0].secret];
  expect(lines.map(maskOf(ctx.env).text)).toEqual(['***', '***']);
});

test.each([
  [{ id: undefined }, /BOTMINTER_APP_ID .* is missing/],
  [{ id: 'my-app' }, /is no ID of an App/],
  [{ privateKey: '' }, /BOTMINTER_APP_PRIVATE_KEY .* is missing/],
  [{ privateKey: '/home/me/key.pem' }, /whole text of the .pem file/],
  [{ privateKey: '-----BEGIN RSA PRIVATE KEY-----' }, /is no private key/],
])('%j is refused at once', (wrong, message) => {
  expect(() => appOf(contextOf({ ...addApp(), ...wrong }))).toThrow(message);
});

test("another App's ID is named as the cause", async () => {
  await expect(read(contextOf({ ...addApp(), id: '7' }))).rejects.toThrow("refuses the App's key");
});

test('a token is used again, and replaced once GitHub has dropped it', async () => {
  const app = addApp();
  const ctx = contextOf(app);
  const useBoth = () => Promise.all([read(ctx), read(ctx), list(ctx, 'acme/team')]);
  await useBoth();
  await useBoth();
  expect(app.minted).toHaveLength(2);
  for (const { secret } of app.minted) github.tokens.delete(secret);
  await useBoth();
  expect(app.minted).toHaveLength(4);
});

test('where the App is not installed, a public repo is read and a private one is named', async () => {
  const ctx = contextOf(addApp());
  await list(ctx, 'acme/public');
  await expect(list(ctx, 'acme/private')).rejects.toThrow('is not installed on acme/private');
});
