import type { Environment } from './context.js';

/** The variable that holds the token for code that lives outside the team repo. */
export const PROJECT_TOKEN_VARIABLE = 'BOTMINTER_PROJECT_TOKEN';

/** The variables that name a GitHub App as the team's identity. */
export const APP_ID_VARIABLE = 'BOTMINTER_APP_ID';
export const APP_KEY_VARIABLE = 'BOTMINTER_APP_PRIVATE_KEY';

export function hasApp(env: Environment): boolean {
  return Boolean(env[APP_ID_VARIABLE] || env[APP_KEY_VARIABLE]);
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
