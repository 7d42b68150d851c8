import type { Environment } from '../../support/context.js';
import { APP_ID_VARIABLE, APP_KEY_VARIABLE } from '../../support/secrets.js';

export type RepoName = { owner: string; repo: string };

const REPO_URL =
  /^(?:[a-z+]+:\/\/)?(?:[^@/]+@)?([^:/]+)(?::\d+\/|:\/?|\/)([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/;

export function githubServer(env: Environment): string {
  return (env.GITHUB_SERVER_URL || 'https://github.com').replace(/\/+$/, '');
}

export function isCloud(env: Environment): boolean {
  return /^https:\/\/(github|[\w-]+\.ghe)\.com$/.test(githubServer(env));
}

/** A token for another server must not be sent to github.com because only that server was named. */
export function apiUrl(env: Environment): string {
  if (env.GITHUB_API_URL) return env.GITHUB_API_URL.replace(/\/+$/, '');
  const server = githubServer(env);
  return isCloud(env) ? server.replace('//', '//api.') : `${server}/api/v3`;
}

/** The owner and name in a URL of the GitHub server; undefined for any other URL or path. */
export function repositoryAt(env: Environment, url: string): RepoName | undefined {
  const [, host, owner, repo] = REPO_URL.exec(url) ?? [];
  // `github.com-work` is the usual alias in ~/.ssh/config for a second account.
  const name = host?.toLowerCase().replace(/^(ssh|www)\.|(?<=^github\.com)-[\w-]+$/, '');
  const isOurs = name === new URL(githubServer(env)).hostname;
  return isOurs && owner && repo ? { owner, repo } : undefined;
}

export function githubToken(env: Environment): string | undefined {
  return [env.GH_TOKEN, env.GITHUB_TOKEN].find(Boolean);
}

export function hasApp(env: Environment): boolean {
  return Boolean(env[APP_ID_VARIABLE] || env[APP_KEY_VARIABLE]);
}

export function withoutApp(env: Environment): Environment {
  return { ...env, [APP_ID_VARIABLE]: undefined, [APP_KEY_VARIABLE]: undefined };
}
