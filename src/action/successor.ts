import { UserError } from '../support/errors.js';
import { GitHub, GitHubError } from '../support/github.js';
import type { ActionStep } from './step.js';

const RETRY_PAUSES_MS = [1000, 10_000, 60_000];

/** Dispatches the workflow that runs the member's next shift. */
export async function dispatchSuccessor(
  { ctx, inputs }: ActionStep<'launch'>,
  workflow: string,
  signal: AbortSignal,
): Promise<void> {
  const [owner, repo] = ctx.env.GITHUB_REPOSITORY?.split('/') ?? [];
  const ref = ctx.env.GITHUB_REF_NAME;
  if (!repo || !ref) throw new UserError("'successor' works only in a workflow run. Leave it out.");
  const github = new GitHub(ctx, inputs.workflowToken);
  const dispatch = (): Promise<unknown> =>
    github.rest(
      'POST /repos/{owner}/{repo}/actions/workflows/{workflow}/dispatches',
      { owner, repo, workflow, ref, inputs: { member: inputs.member } },
      { to: `start the next shift with ${workflow}`, permission: "'actions: write'" },
    );
  // A dispatch that lands twice does no harm: the second run waits for the first.
  for (const pause of RETRY_PAUSES_MS) {
    try {
      await dispatch();
      return;
    } catch (error) {
      if (!mayPass(error)) throw error;
      await ctx.clock.sleep(pause, signal);
      if (signal.aborted) throw error;
    }
  }
  await dispatch();
}

function mayPass(error: unknown): boolean {
  return error instanceof GitHubError && (error.status === 0 || error.status >= 429);
}
