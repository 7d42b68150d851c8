import { repositoryAt } from '../hosts/github/server.js';
import { UserError } from '../support/errors.js';
import type { PullRequest } from '../hosts/forge.js';
import { openPullRequest } from '../hosts/github/forge/pulls.js';
import { githubFor } from '../hosts/github/app.js';
import { pushRefusalIn } from '../hosts/push-refusal.js';
import { plural } from '../support/text.js';
import type { TeamChange } from '../team/change/change-team.js';
import type { Checkout } from '../team/team.js';
import { Links } from './links.js';
import { link, list, type Markdown, md } from './markdown.js';
import { explainRefusal } from './refusal.js';
import { activeMembers } from './roster.js';
import type { ActionResult, ActionStep } from './step.js';

const MOST_FILES_NAMED = 12;

/**
 * Reports a team command's commit. If a protected branch refused the push, it opens a pull request;
 * after any other refusal it says what the token lacks.
 */
export async function deliver(
  step: ActionStep,
  checkout: Checkout,
  change: TeamChange,
  nextSteps: Markdown[],
): Promise<ActionResult> {
  const { message, changed, commit, refusal } = change;
  const pull = refusal === undefined ? undefined : await proposeInstead(step, checkout, refusal);
  const members = await activeMembers(checkout);
  return {
    headline: pull ? `${message} (in pull request #${pull.number})` : message,
    summary: [...whatChanged(new Links(step.ctx, checkout), change, pull), ...nextSteps],
    outputs: { path: checkout.dir, changed, commit, members, pullRequestUrl: pull?.url },
  };
}

async function proposeInstead(
  step: ActionStep,
  { git, home }: Checkout,
  refusal: string,
): Promise<PullRequest> {
  const { ctx, inputs } = step;
  const repository = repositoryAt(ctx.env, home.url);
  if (!inputs.pullRequest || !repository || pushRefusalIn(refusal) !== 'protected') {
    throw new UserError(explainRefusal(step, home.url, refusal));
  }
  const [id = '', title = ''] = (await git.run(['log', '-1', '--format=%h%n%s'])).split('\n');
  const head = `botminter/${inputs.command}-${id}`;
  const push = await git.attempt(['push', '--quiet', 'origin', `HEAD:refs/heads/${head}`], {
    mayPushWorkflows: true,
  });
  if (!push.ok) throw new UserError(explainRefusal(step, home.url, git.explain(push)));
  const body = `Made by \`botminter ${inputs.command}\`. It takes effect when you merge it.`;
  return openPullRequest(
    { api: githubFor(ctx, repository, 'pulls'), at: repository },
    { head, base: home.branch, title, body },
  );
}

function whatChanged(links: Links, change: TeamChange, pull?: PullRequest): Markdown[] {
  const { commit, pushed, files } = change;
  if (commit === undefined) return [md`Nothing was committed.`];
  const count = plural(files.length, 'file');
  const lead = pull
    ? md`The branch is protected. Merge ${link(`pull request #${pull.number}`, pull.url)} to change ${count}:`
    : pushed
      ? md`Pushed ${links.commit(commit)}, which changes ${count}:`
      : md`Committed ${commit.slice(0, 7)} on the runner only. It changes ${count}:`;
  return [lead, list(files.length > MOST_FILES_NAMED ? byTopFolder(files) : files)];
}

function byTopFolder(files: string[]): string[] {
  return [...new Set(files.map((path) => path.replace(/\/.*/s, '/')))];
}
