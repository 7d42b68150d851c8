import type { Environment } from './context.js';

const SECRET_NAME = /TOKEN|SECRET|PASSWORD|_KEY$/i;
// Masking anything shorter would garble ordinary words.
const SHORTEST_SECRET = 8;

export const BOT_TOKEN = /\d{6,20}:[\w-]{30,200}/;
export const BOT_TOKENS = new RegExp(`(?<!\\d)${BOT_TOKEN.source}`, 'g');

/** The variable that holds the token for code that lives outside the team repo. */
export const PROJECT_TOKEN_VARIABLE = 'BOTMINTER_PROJECT_TOKEN';

/** The variables that name a GitHub App as the team's identity. */
export const APP_ID_VARIABLE = 'BOTMINTER_APP_ID';
export const APP_KEY_VARIABLE = 'BOTMINTER_APP_PRIVATE_KEY';

/** Far more than are ever alive at once. */
const MOST_MINTED = 400;
const minted: string[] = [];
let onMinted: ((secret: string) => void) | undefined;

/** Has every redactor mask a token that this process has made, from now on. */
export function addSecret(token: string): void {
  minted.push(token, basicCredential(token));
  minted.splice(0, minted.length - MOST_MINTED);
  onMinted?.(token);
}

/** Tells `listener` of each minted token, so that the Actions runner can mask it too. */
export function watchSecrets(listener: (secret: string) => void): void {
  onMinted = listener;
}

export function hasApp(env: Environment): boolean {
  return Boolean(env[APP_ID_VARIABLE] || env[APP_KEY_VARIABLE]);
}

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

export function githubToken(env: Environment): string | undefined {
  return [env.GH_TOKEN, env.GITHUB_TOKEN].find(Boolean);
}

export function githubServer(env: Environment): string {
  return (env.GITHUB_SERVER_URL || 'https://github.com').replace(/\/+$/, '');
}

/** A token in the form that git sends it. */
export function basicCredential(token: string): string {
  return Buffer.from(`x-access-token:${token}`).toString('base64');
}

/** The values of the variables that are named like secrets. */
export function secretValues(env: Environment): string[] {
  return Object.entries(env)
    .flatMap(([name, value = '']) => (isSecretName(name) ? value.trim() : []))
    .filter((value) => value.length >= SHORTEST_SECRET);
}

/** A function that masks the secrets in `env`, minted tokens, bot tokens, and passwords in URLs. */
export function redactor(env: Environment): (text: string) => string {
  const secrets = secretValues(env).flatMap((value) => [value, basicCredential(value)]);
  // A log is masked line by line, and a key has many.
  secrets.push(...(env[APP_KEY_VARIABLE]?.replaceAll('\\n', '\n').match(/[\w+/]{40,}/g) ?? []));
  return (text) =>
    [...secrets, ...minted]
      // One secret may hold another.
      .sort((a, b) => b.length - a.length)
      .reduce((masked, secret) => masked.replaceAll(secret, '***'), text)
      .replace(BOT_TOKENS, '***')
      .replace(/(?<=https?:\/\/)[^\s/@]+@/g, '***@')
      .replace(/(?<=\w:\/\/)[^\s/@:]*:[^\s/@]+@/g, '***@');
}
