import type { Environment } from '../support/context.js';
import type { Inputs } from './inputs.js';

type TokenKind = 'workflow' | 'own-app' | 'app' | 'app-user' | 'personal';

/** Something that ends a shift whether or not the member is done. */
interface Limit {
  ms: number;
  cause: string;
}

const HOUR_MS = 3_600_000;
// The clocks below started before this step did.
const ALREADY_USED_MS = 5 * 60_000;

const TOKEN_LIMITS: Record<TokenKind, Limit | undefined> = {
  workflow: { ms: 24 * HOUR_MS, cause: 'GITHUB_TOKEN lasts a day' },
  app: { ms: HOUR_MS, cause: "an App's token lasts an hour" },
  'app-user': { ms: 8 * HOUR_MS, cause: "an App's user token lasts eight hours" },
  personal: undefined,
  // Its tokens are renewed.
  'own-app': undefined,
};
const HOSTED_JOB: Limit = { ms: 6 * HOUR_MS, cause: 'a hosted job lasts six hours' };
const SELF_HOSTED_JOB: Limit = { ms: 120 * HOUR_MS, cause: 'a job lasts five days' };

/** GITHUB_TOKEN looks like any App's token, so only a comparison with it tells them apart. */
export function kindOfToken(
  token: string | undefined,
  { workflowToken, appId }: Pick<Inputs, 'workflowToken' | 'appId'>,
): TokenKind {
  if (appId !== undefined) return 'own-app';
  if (token === undefined) return 'personal';
  if (token === workflowToken) return 'workflow';
  if (token.startsWith('ghs_')) return 'app';
  return token.startsWith('ghu_') ? 'app-user' : 'personal';
}

/** How long from now a shift can count on its job and on every token that it uses. */
export function shiftLimit(
  env: Environment,
  inputs: Pick<Inputs, 'token' | 'projectToken' | 'workflowToken' | 'successor' | 'appId'>,
): Limit {
  const { token, projectToken, workflowToken, successor } = inputs;
  // An App takes the place of `token` alone.
  const others = [projectToken, successor && workflowToken].map((each) =>
    kindOfToken(each, { workflowToken }),
  );
  const job = env.RUNNER_ENVIRONMENT === 'github-hosted' ? HOSTED_JOB : SELF_HOSTED_JOB;
  const { ms, cause } = [kindOfToken(token, inputs), ...others]
    .flatMap((kind) => TOKEN_LIMITS[kind] ?? [])
    .reduce((first, limit) => (limit.ms < first.ms ? limit : first), job);
  return { ms: ms - ALREADY_USED_MS, cause };
}
