import { repositoryAt } from '../hosts/github/server.js';
import { UserError } from '../support/errors.js';
import { HomeError } from '../support/git/home-clone.js';
import { pushRefusalIn } from '../hosts/push-refusal.js';
import type { ActionStep } from './step.js';
import { kindOfToken } from './token.js';

/** What a token needs in order to push .github/workflows/. */
export const WORKFLOWS_PERMISSION =
  "the 'workflow' scope, or 'workflows: write' for an App or a fine-grained token";

/** Turns what git said about the repo at `url` into the permission that the token lacks. */
export function explainRefusal({ ctx, inputs }: ActionStep, url: string, said: string): string {
  const found = repositoryAt(ctx.env, url);
  if (!found) return `git was refused: ${said}`;
  const repo = `${found.owner}/${found.repo}`;
  const isOwn = kindOfToken(inputs.token, inputs) === 'workflow';
  switch (pushRefusalIn(said)) {
    case 'workflows':
      return `The token may not push workflow files to ${repo}. It needs ${WORKFLOWS_PERMISSION}.`;
    case 'protected':
      return `That branch of ${repo} is protected, and the token may not bypass its rules. Set the input 'pull-request: true', and grant 'pull-requests: write'.`;
    case 'denied':
      return `The token may not push to ${repo}. It needs 'contents: write'${isOwn ? " under the job's 'permissions'" : ''}.`;
    case 'unauthorized':
      return `GitHub refuses the token for ${repo}. It is missing or has expired; set a new one in the secret behind the input 'token'.`;
    case 'not-found':
      return `${repo} was not found. Check the name, and that the token has 'contents: ${inputs.command === 'wake' ? 'read' : 'write'}' there${isOwn ? '; GITHUB_TOKEN reaches only its own repo' : ''}.`;
    case undefined:
      return `${repo} could not be updated: ${said}`;
  }
}

/** For work that talks to the home at `url` by itself, and knows nothing of a job's tokens. */
export async function withPermissionAdvice<T>(
  step: ActionStep,
  url: string,
  work: Promise<T>,
): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof HomeError)) throw error;
    // No pull request stands in for a member's own refs.
    if ([undefined, 'protected'].includes(pushRefusalIn(error.message))) throw error;
    throw new UserError(explainRefusal(step, url, error.message));
  }
}
