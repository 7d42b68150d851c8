import type { Environment } from './context.js';

const SECRET_NAME = /TOKEN|SECRET|PASSWORD|_KEY$/i;
// Masking anything shorter would garble ordinary words.
const SHORTEST_SECRET = 8;

export const BOT_TOKEN = /\d{6,}:[\w-]{30,}/;

/** The variable that holds the token for code that lives outside the team repo. */
export const PROJECT_TOKEN_VARIABLE = 'BOTMINTER_PROJECT_TOKEN';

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

/** A function that masks the secrets in `env`, bot tokens, and passwords in URLs. */
export function redactor(env: Environment): (text: string) => string {
  const secrets = Object.entries(env)
    .flatMap(([name, value = '']) => (isSecretName(name) ? [value.trim()] : []))
    .filter((value) => value.length >= SHORTEST_SECRET)
    .flatMap((value) => [value, basicCredential(value)]);
  const botTokens = new RegExp(`(?<!\\d)${BOT_TOKEN.source}`, 'g');
  return (text) =>
    secrets
      .reduce((masked, secret) => masked.replaceAll(secret, '***'), text)
      .replace(botTokens, '***')
      .replace(/(?<=https?:\/\/)[^\s/@]+@/g, '***@')
      .replace(/(?<=\w:\/\/)[^\s/@:]*:[^\s/@]+@/g, '***@');
}
