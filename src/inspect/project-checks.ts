import { dirname, isAbsolute, join } from 'node:path';
import type { RunRecord } from '../history/run-record.js';
import { orRefusal, Refusal } from '../hosts/forge.js';
import { hostAt, teamLogins } from '../hosts/open-host.js';
import { BRANCH_FOLDER } from '../project/branches.js';
import { Codebase } from '../project/codebase.js';
import { hasGitLfs, usesGitLfs } from '../project/large-files.js';
import { describeMissing, notOnPath, surelyMissing, toolsOf } from '../project/needed-tools.js';
import { reachedBy } from '../project/project-hosts.js';
import type { Project } from '../project/project-repo.js';
import { checkFreshClone } from '../project/survey.js';
import { decideSandbox, nothingStarts } from '../member/confinement.js';
import { checkEnvironment } from '../run/environment.js';
import { type Context, muted } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { describeShallow, Git } from '../support/git/git.js';
import type { HomeClone } from '../support/git/home-clone.js';
import { bareGit } from '../support/git/repos.js';
import { PROJECT_TOKEN_VARIABLE } from '../support/secrets.js';
import { listed, oneLine, plural, truncate } from '../support/text.js';
import { sandboxOf } from '../team/sandbox-config.js';
import { isLocalPath, listMembers, projectAddress, type Team } from '../team/team.js';
import { inTemporaryFolder } from '../support/temporary-folder.js';
import { type Diagnosis, failed, ok, warning } from './check.js';
import { proveSigners, readConfigs } from './member-checks.js';

export async function checkProject(
  ctx: Context,
  { team, clone }: { team: Team; clone: HomeClone },
  project: Project,
): Promise<Diagnosis> {
  const { branch } = project;
  const url = projectAddress(team.home, project.url);
  if (isLocalPath(url) && !isAbsolute(url)) {
    return failed(
      `Members cannot follow the relative path ${url} from a home on a server. Put a URL or an absolute path in botminter.yml.`,
    );
  }
  const token = ctx.env[PROJECT_TOKEN_VARIABLE] || undefined;
  const git = new Git(ctx, team.dir, { token });
  const refusal = await pushRefusal(git, url);
  if (refusal) {
    return failed(
      `${refusal} Check its url in botminter.yml, and the token in ${PROJECT_TOKEN_VARIABLE} or, on Gitea, in GITEA_TOKEN.`,
    );
  }
  const shallow =
    isAbsolute(url) && (await bareGit(ctx, url).attempt(['rev-parse', '--is-shallow-repository']));
  if (shallow && shallow.stdout === 'true') return failed(describeShallow(url));
  const heads = await git.run(['ls-remote', '--symref', '--', url, 'HEAD', 'refs/heads/*']);
  const has = (name: string): boolean => `${heads}\n`.includes(`\trefs/heads/${name}\n`);
  // An empty repo gets the branch with its first commit.
  if (heads !== '' && branch !== undefined && !has(branch)) {
    return failed(`${url} has no branch '${branch}'. Name one that it has in botminter.yml.`);
  }
  if (has(BRANCH_FOLDER)) {
    return failed(
      `${url} has a branch '${BRANCH_FOLDER}', which is in the way of the team's. Rename or delete it.`,
    );
  }
  const main = branch ?? /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(heads)?.[1] ?? 'main';
  const forge = hostAt(ctx, url, token).openForge(teamLogins(ctx, clone, team.config, false));
  const rules = has(main) ? await orRefusal(forge.rules(main)) : undefined;
  if (rules instanceof Refusal) {
    return warning(`${rules.message} Until then, the team leaves each merge into ${main} to you.`);
  }
  if (rules) await proveSigners(ctx, team, { forge, branch: main });
  if (heads !== '' && !hasGitLfs(ctx) && (await needsGitLfs(ctx, git, url, branch))) {
    return warning(
      `${url} uses Git LFS, but git-lfs is not installed, so hats and checks get pointers in place of its large files. Install git-lfs.`,
    );
  }
  return ok(`${url} accepts pushes.`);
}

/** Whether a project has checks, and this machine the tools for them. `runsThem` tries them too. */
export async function checkCommands(
  ctx: Context,
  { team, clone }: { team: Team; clone: HomeClone },
  project: Project,
  runsThem: boolean,
): Promise<Diagnosis> {
  const { name, setup, checks } = project;
  const [member] = await listMembers(team);
  // A broken config is reported under its member.
  const configs =
    member === undefined ? undefined : await readConfigs(ctx, team, member).catch(() => undefined);
  const env = checkEnvironment(ctx.env, configs?.loop.cli.env);
  const missing = surelyMissing(project, env);
  if (missing.length > 0) return failed(describeMissing(name, missing));
  if (checks.length === 0)
    return warning(`None, so any code passes. Set projects.${name}.checks in botminter.yml.`);
  if (runsThem) return runProjectChecks(ctx, { team, clone }, project, member);
  const unseen = notOnPath(toolsOf([...setup, ...checks]), env, team.dir);
  const unrun = "'botminter doctor --checks' runs them.";
  return unseen.length > 0
    ? warning(`Unless the setup installs it, no hat starts without ${listed(unseen)}. ${unrun}`)
    : ok(`${plural(checks.length, 'check')}. ${unrun}`);
}

/** Runs a project's setup and checks once, on a fresh clone of its default branch. */
async function runProjectChecks(
  ctx: Context,
  { team, clone }: { team: Team; clone: HomeClone },
  project: Project,
  member: string | undefined,
): Promise<Diagnosis> {
  if (member === undefined)
    throw new UserError("They need a member's environment. Run 'botminter add-member ROLE'.");
  const { loop: config } = await readConfigs(ctx, team, member);
  const rules = sandboxOf(team.config);
  const decision = rules.mode === 'off' ? undefined : await decideSandbox(ctx, rules);
  if (decision && 'problem' in decision)
    return failed(nothingStarts(decision.problem, rules, false));
  const report = muted(ctx.report, 'info', 'output');
  return inTemporaryFolder(async (dir) => {
    const place = { stateDir: join(dir, 'homes'), hidden: [dirname(team.dir)], rules: () => rules };
    const inner = { ...ctx, report, sandbox: decision && { ...decision, ...place } };
    const code = new Codebase(
      { ctx: inner, clone, workspaceDir: dir, member, config, teamConfig: team.config },
      project,
    );
    const { main } = await code.repo.branches();
    const records: RunRecord[] = [];
    const at = { main, dir: join(dir, 'fresh') };
    const failure = await checkFreshClone(code, at, { workspace: dir, records });
    const where = `on a fresh clone of ${main.branch}`;
    const hosts = listed([...new Set(reachedBy(records))]) || 'none';
    const reach = code.hosts.isUsed ? ` The hosts that this opens to agents: ${hosts}.` : '';
    if (!failure) return ok(`${plural(project.checks.length, 'check')} passed ${where}.${reach}`);
    const said = bothEnds(oneLine(failure.output));
    const fix =
      project.setup.length > 0
        ? 'Fix that'
        : `Fix that, or if packages are missing, set projects.${project.name}.setup`;
    return failed(`${failure.reason} That is ${where}. ${fix}.${said && ` It said: ${said}`}`);
  });
}

/** Long output starts with the lines that say what failed, and ends in the verdict. */
function bothEnds(text: string): string {
  const letters = Array.from(text);
  return letters.length > 1000 ? `${truncate(text, 400)} ${letters.slice(-600).join('')}` : text;
}

/** A dry run asks for the right to push, and sends nothing. */
export async function pushRefusal(git: Git, url: string): Promise<string | undefined> {
  const flags = ['--dry-run', '--no-verify'];
  const pushed = await git.attempt(['push', ...flags, '--', url, 'HEAD:refs/botminter/doctor']);
  return pushed.ok ? undefined : `Cannot push to ${url}: ${git.explain(pushed)}`;
}

function needsGitLfs(
  ctx: Context,
  git: Git,
  url: string,
  branch: string | undefined,
): Promise<boolean> {
  const flags = ['--quiet', '--bare', '--depth=1', '--filter=blob:limit=64k'];
  if (branch !== undefined) flags.push(`--branch=${branch}`);
  return inTemporaryFolder(async (dir) => {
    await git.run(['clone', ...flags, '--', url, dir]);
    const clone = bareGit(ctx, dir);
    const head = await clone.attempt(['rev-parse', '--quiet', '--verify', 'HEAD']);
    return head.ok && usesGitLfs(clone, head.stdout);
  });
}
