import { mkdir, mkdtemp, readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launchMember } from '../member/launch.js';
import { POLL_LOG, recentPollLog } from '../member/poll-log.js';
import { createWorkspace } from '../workspace/ensure.js';
import { systemClock } from '../support/clock.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { userPath } from '../support/files.js';
import { formatFinding } from '../support/finding.js';
import { HomeClone } from '../support/git/home-clone.js';
import { shellQuote } from '../support/shell.js';
import { plural } from '../support/text.js';
import { initTeam } from '../team/init.js';
import { addMember } from '../team/members.js';
import { openBoard } from '../team/open-board.js';
import { openTeam, type Team } from '../team/team.js';
import { checkPollLogFile } from '../validate/poll-log/check-file.js';
import { playEpic } from './team/rehearse-team.js';

/** The words that fit a line of the tour, where more follow. */
const LONG_LINE = /(?=.{87})(.{1,86}) /g;
const MEMBER = 'human-assistant';
const COOLDOWN_MS = 500;

/** How the demo tells its story. */
export interface Narrator {
  chapter(title: string): void;
  command(line: string): void;
  say(text: string): void;
  beat(actor: 'human' | 'team', text: string): void;
}

interface Demo {
  ctx: Context;
  dir: string;
  narrator: Narrator;
  signal: AbortSignal;
}

/**
 * A tour on real repos in a fresh folder. It calls no model and no server. Returns where to open the
 * console on its team, unless it was stopped.
 */
export async function runDemo(
  caller: Context,
  { folder, narrator, signal }: Pick<Demo, 'narrator' | 'signal'> & { folder: string | undefined },
): Promise<Context | undefined> {
  const dir = await freshFolder(caller, folder);
  // The user's tokens stay out, so that the demo cannot reach their bot or their GitHub.
  const { PATH, HOME, TMPDIR } = caller.env;
  const say = (text: string): void => narrator.say(text.trimEnd().replace(LONG_LINE, '$1\n'));
  const report = { ...caller.report, info: say, output: say };
  const demo = {
    ctx: { ...caller, cwd: dir, env: { PATH, HOME, TMPDIR }, report },
    dir,
    narrator,
    signal,
  };

  narrator.chapter('1. Mint a team and hire a member');
  const { team, workspaceDir } = await mint(demo);
  narrator.chapter('2. Launch it and file an issue (its minute between scans is cut short)');
  await watch(demo, team, workspaceDir);
  if (signal.aborted) return undefined;
  narrator.chapter('3. Check the poll log');
  await checkLog(demo, workspaceDir);
  narrator.chapter('4. A compact team takes an epic to merged code');
  narrator.say('Its agent and its human are scripted. The board, the gates and git are real.');
  await mkdir(join(dir, 'epic'));
  const epic = await playEpic(demo.ctx, {
    dir: join(dir, 'epic'),
    signal,
    tell: ({ actor, text }) => narrator.beat(actor, text),
  });
  narrator.chapter('What to try next');
  narrator.command(`git -C ${shellQuote(epic.projectDir)} log --oneline`);
  narrator.command(`cd ${shellQuote(team.dir)}`);
  narrator.command('node .botminter/dist/cli.js status');
  narrator.command(`node .botminter/dist/cli.js launch ${MEMBER}`);
  narrator.say("For a team of your own, see docs/getting-started.md in botminter's repo.");
  narrator.chapter('See in your browser what the compact team did');
  narrator.command(`cd ${shellQuote(epic.teamDir)}`);
  narrator.command('node .botminter/dist/cli.js console');
  return { ...demo.ctx, cwd: epic.teamDir, report: caller.report };
}

async function freshFolder(ctx: Context, folder: string | undefined): Promise<string> {
  if (folder === undefined) return mkdtemp(join(tmpdir(), 'botminter-demo-'));
  const dir = userPath(ctx, folder);
  await mkdir(dir, { recursive: true });
  if ((await readdir(dir)).length === 0) return dir;
  throw new UserError(`${dir} is not empty. Name a new folder, or none for a temporary one.`);
}

async function mint({ ctx, dir, narrator }: Demo): Promise<{ team: Team; workspaceDir: string }> {
  narrator.command('botminter init --repo=team --profile=rh-scrum');
  narrator.say((await initTeam(ctx, { repo: 'team', profile: 'rh-scrum' })).message);
  const team = await openTeam(ctx, join(dir, 'team'));
  narrator.command(`botminter add-member ${MEMBER}`);
  narrator.say((await addMember(ctx, team, { role: MEMBER })).message);
  narrator.command(`botminter create-workspace ${MEMBER}`);
  const workspace = await createWorkspace(ctx, team, { member: MEMBER });
  narrator.say(workspace.message);
  return { team, workspaceDir: workspace.dir };
}

/** The member's first pause is when the issue is filed, and its second is when it is stopped. */
async function watch(
  { ctx, narrator, signal }: Demo,
  team: Team,
  workspaceDir: string,
): Promise<void> {
  const board = openBoard(ctx, await HomeClone.open(ctx, team), team.config);
  const seen = new AbortController();
  let isFiled = false;
  const pause = async (): Promise<void> => {
    if ((await recentPollLog(workspaceDir, 4096)).includes('open issues')) {
      seen.abort();
      return;
    }
    if (isFiled) return systemClock.sleep(COOLDOWN_MS, signal);
    isFiled = true;
    const title = 'Add a dark mode';
    narrator.command(`botminter board create --kind epic --title ${shellQuote(title)}`);
    narrator.say(`Filed #${await board.create({ kind: 'epic', title, body: '' })}.`);
    await systemClock.sleep(COOLDOWN_MS, signal);
  };
  narrator.command(`botminter launch ${MEMBER} &`);
  const { message } = await launchMember(
    { ...ctx, cwd: team.dir, clock: { ...ctx.clock, sleep: pause } },
    { member: MEMBER, place: 'laptop', signal: AbortSignal.any([signal, seen.signal]) },
  );
  narrator.command(`botminter stop ${MEMBER}`);
  narrator.say(message);
}

async function checkLog({ ctx, narrator }: Demo, workspaceDir: string): Promise<void> {
  narrator.command(`botminter validate --poll-log ../workspace-${MEMBER}/${POLL_LOG}`);
  narrator.say((await recentPollLog(workspaceDir, 4096)).trimEnd());
  const { findings, cycles } = await checkPollLogFile(ctx, join(workspaceDir, POLL_LOG), {});
  if (findings[0]) throw new UserError(formatFinding(findings[0]));
  narrator.say(`The log is valid: ${plural(cycles, 'cycle')}, and no model call.`);
}
