import { expect, test } from '@jest/globals';
import { isEnvFile, variablesOf } from '../../src/support/env-files.js';
import { learnSecrets, maskedData, maskOf, secretsIn } from '../../src/support/mask.js';
import { secretsOfVariable } from '../../src/support/secret-values.js';

test('a secret that starts with another is masked whole', () => {
  const redact = maskOf({ A_TOKEN: 'abcdefgh', B_TOKEN: 'abcdefgh12345678' }).text;
  expect(redact('abcdefgh12345678 abcdefgh')).toBe('*** ***');
});

test('a very long number before a colon is no bot token, and overflows nothing', () => {
  const text = `${'1'.repeat(15_000_000)} 1:${'a'.repeat(30)}`;
  expect(maskOf({}).text(text) === text).toBe(true);
});

test.each([
  ['PORT', '3000'],
  ['NODE_ENV', 'production'],
  ['MODEL', 'claude-sonnet-4-5-20250929'],
  ['API_URL', 'https://api.example.com/v1/accounts'],
  ['TOKEN_URL', 'https://login.example.com/oauth2/token'],
  ['CACHE', '/tmp/build-a1B2c3d4e5/cache'],
  ['MAX_OUTPUT_TOKENS', '10000000'],
  ['GIT_SHA', '9095c8b1d2e3f4a5b6c7d8e9f0a1b2c3d4e5f6a7'],
  ['DB_PASSWORD', 'password'],
  ['DATABASE_URL', 'postgres://postgres:postgres@localhost/app'],
])('%s=%s holds no secret', (name, value) => {
  expect(secretsOfVariable(name, value, true)).toEqual([]);
});

test.each([
  ['DATABASE_URL', 'postgres://app:Tr0ub4dor%263@db/app', 'Tr0ub4dor&3'],
  ['CONNECTION', 'Server=db;Password=s3cret-word;Port=1', 's3cret-word'],
  ['DB_PW', 'blue-horse', 'blue-horse'],
  ['MAPS_KEY_PROD', 'xKqPmZrTvBn', 'xKqPmZrTvBn'],
  ['STRIPE', 'rk_4eC39HqLyjWDarjtT1zdp7dc', 'rk_4eC39HqLyjWDarjtT1zdp7dc'],
  ['HOOK', 'https://hooks.example.com/services/T01/x7Kq2mP9vL4nR8wZ', 'x7Kq2mP9vL4nR8wZ'],
  ['HEADERS', 'Authorization: Bearer 9f8e7d6c5b4a39281706', '9f8e7d6c5b4a39281706'],
  ['AWS_SECRET_ACCESS_KEY', '/JalrXUtnFEMI/K7MDENG', '/JalrXUtnFEMI/K7MDENG'],
])('the secret in %s=%s is masked and refused once it is learnt', (name, value, secret) => {
  const mask = maskOf({}).text;
  expect(mask(secret)).toBe(secret);
  learnSecrets({ [name]: value });
  expect(mask(`It is ${secret}.`)).toBe('It is ***.');
  const encoded = ['', 'A=', 'AB=', 'ABC='].map((before) => btoa(`${before}${secret}\n`));
  const wide = Buffer.from(secret, 'utf16le');
  for (const form of [secret, ...encoded, wide, encodeURIComponent(secret)]) {
    expect(secretsIn({}, Buffer.from(form))[0]?.name).toBe(name);
  }
});

test.each([
  ['with CR line ends', '# Keys\rA_KEY=a#b"c\r'],
  ['in UTF-16', Buffer.from('\uFEFFA_KEY=a#b"c\r\n', 'utf16le')],
  ['with a BOM', '\uFEFFA_KEY=a#b"c # ours'],
  ['with a no-break space', `A_KEY\u00A0=\u00A0'a#b"c'`],
  ['with a colon', 'A_KEY: a#b"c'],
  ['with an escaped quote', 'export A_KEY="a#b\\"c"'],
  ['commented out', '# A_KEY=a#b"c'],
  ['before another of its name', 'A_KEY=a#b"c\nA_KEY=other'],
])('a key in a .env is read %s', (_, file) => {
  expect(variablesOf(Buffer.from(file))).toContainEqual(['A_KEY', 'a#b"c']);
});

test("a key's first line is no value of its own", () => {
  const key = '-----BEGIN KEY-----\nabc\n-----END KEY-----';
  expect(variablesOf(Buffer.from(`A_KEY="${key}"`))).toEqual([['A_KEY', key]]);
});

test('a stand-in for a password is masked, but honest code may hold it', () => {
  const env = { JWT_SECRET: 'test-secret' };
  expect(maskOf(env).text('test-secret')).toBe('***');
  expect(secretsIn(env, Buffer.from('test-secret'))).toEqual([]);
});

test('nested data stays readable, whatever characters the secret has', () => {
  const secret = 'a"b\\c"},{"d';
  const note = { type: 'x', evidence: { checks: [{ output: `got ${secret}`, seconds: 2 }] } };
  expect(maskedData(note, maskOf({ A_TOKEN: secret }).strict)).toEqual({
    type: 'x',
    evidence: { checks: [{ output: 'got ***', seconds: 2 }] },
  });
});

test('a file named .env* stays here unless it is plainly an example', () => {
  const kept = ['.env', 'api/.env.local', '.envrc', '.ENV.production', '.env.dist.local'];
  const free = ['.env.example', '.env.local.sample', '.env.dist', 'env.ts', '.env/notes.md'];
  expect([...kept, ...free].filter(isEnvFile)).toEqual(kept);
});
