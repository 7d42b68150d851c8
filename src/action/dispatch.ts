import type { RepoName } from '../hosts/github/server.js';
import { despiteOutage } from '../member/outage.js';
import { UserError } from '../support/errors.js';
import { githubFor } from '../hosts/github/app.js';
import type { ActionStep } from './step.js';

/** A workflow with the input `member`. */
export interface LaunchWorkflow extends RepoName {
  workflow: string;
  ref: string;
}

/** A workflow of the repo and branch that this job runs on. */
export function siblingWorkflow({ ctx }: ActionStep, workflow: string): LaunchWorkflow {
  const [owner = '', repo] = ctx.env.GITHUB_REPOSITORY?.split('/') ?? [];
  const ref = ctx.env.GITHUB_REF_NAME;
  if (!repo || !ref) throw new UserError("'successor' works only in a workflow run. Leave it out.");
  return { owner, repo, workflow, ref };
}

/** Starts a member's shift. One that is started twice does no harm: the second waits for the first. */
export async function dispatchShift(
  { ctx, inputs }: ActionStep,
  target: LaunchWorkflow,
  member: string,
  signal?: AbortSignal,
): Promise<void> {
  const repository = `${target.owner}/${target.repo}`;
  const isOwn = repository.toLowerCase() === ctx.env.GITHUB_REPOSITORY?.toLowerCase();
  const github = githubFor(ctx, target, 'dispatch', isOwn ? inputs.workflowToken : undefined);
  await despiteOutage(ctx, signal, () =>
    github.rest(
      'POST /repos/{owner}/{repo}/actions/workflows/{workflow}/dispatches',
      { ...target, inputs: { member } },
      {
        to: `start ${member} with ${target.workflow} in ${repository}`,
        permission: `'actions: write' ${isOwn ? "under the job's 'permissions'" : 'there'}`,
      },
    ),
  );
}
