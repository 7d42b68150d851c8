import { type Command, InvalidArgumentError } from 'commander';
import { PRIORITIES, type Priority, readPriority } from '../../board/priority.js';
import type { Edit } from '../../operator/amend.js';
import type { Reply } from '../../operator/reply.js';
import { UsageError, UserError } from '../../support/errors.js';
import type { Cli } from '../cli.js';
import { issueNumber, signed } from '../arguments.js';

interface Flags {
  json?: boolean;
  as?: string;
}

interface ListFlags extends Flags {
  all?: boolean;
  search?: string;
  kind?: string;
  status?: string;
}

interface CreateFlags extends Flags, Edit {
  kind?: string;
  title: string;
  project?: string;
  parent?: number;
}

const commands = (): Promise<typeof import('../../operator/commands.js')> =>
  import('../../operator/commands.js');

const reading = (): Promise<typeof import('../../operator/read-issues.js')> =>
  import('../../operator/read-issues.js');

const amend = (): Promise<typeof import('../../operator/amend.js')> =>
  import('../../operator/amend.js');

export function registerBoard(program: Command, cli: Cli): void {
  const board = program.command('board').description("Read and write the team's issues");
  registerReading(board, cli);
  registerWriting(board, cli);
  registerChanges(board, cli);
  registerAfterMerge(board, cli);
  registerReplies(board, cli);
  registerSteering(board, cli);
  registerUpkeep(board, cli);
  for (const command of board.commands) command.option('--json', 'print the result as JSON');
}

function registerReading(board: Command, { ctx, print, printMasked, printJson }: Cli): void {
  board
    .command('list')
    .description('List the open issues')
    .option('--all', 'also the newest 500 closed ones')
    .option('--search <words>', 'with all these words in title, body or comments')
    .option('--kind <kind>', 'of this kind')
    .option('--status <status>', 'at this status')
    .action(async ({ all, search, kind, status, json }: ListFlags) => {
      const snapshot = await (await reading()).listIssues(ctx, { all, search });
      const issues = snapshot.issues.filter(
        (issue) => passes(issue.kind, kind) && passes(issue.status, status),
      );
      for (const problem of snapshot.problems) ctx.report.warn(problem);
      if (json) printJson(issues);
      else if (issues.length === 0 && (all || search || snapshot.issues.length > 0))
        print((await import('../board-view.js')).formatNoMatch(snapshot.issues, { kind, status }));
      else print((await import('../board-view.js')).formatIssues(issues));
    });

  onIssue(board, 'show', 'Show an issue with its comments').action(
    async (number: number, { json }: Flags) => {
      const issue = await (await reading()).showIssue(ctx, number);
      if (json) printJson(issue);
      else print((await import('../board-view.js')).formatIssue(issue));
    },
  );

  onIssue(board, 'diff', "Show an issue's changes to code or documents")
    .option('--since-review', 'only since the last review')
    .action(async (number: number, flags: Flags & { sinceReview?: boolean }) => {
      const result = await (await import('../../operator/diff.js')).diffIssue(ctx, number, flags);
      if (result.isCut) ctx.report.warn('The diff is too long, so its end is left out.');
      printMasked(
        flags.json ? JSON.stringify(result, null, 2) : result.diff || 'Nothing has changed.',
      );
    });
}

function registerWriting(board: Command, cli: Cli): void {
  signed(board.command('create').description('File an issue'))
    .requiredOption('--title <text>', 'what it is for')
    .option('--kind <kind>', 'such as epic or story')
    .option('--body <text>', 'the details, in Markdown')
    .option('--project <name>', 'its project')
    .option('--parent <number>', 'its parent issue', issueNumber)
    .option('--priority <level>', `${PRIORITIES.join(', ')}, or P0 to P3`, priority)
    .option('--depends-on <numbers>', 'its blockers, such as 3,4', blockers)
    .action(async (flags: CreateFlags) => {
      const number = await (await commands()).createIssue(cli.ctx, { ...flags, person: flags.as });
      cli.show(flags, { number }, `Created issue #${number}.`);
    });

  signed(onIssue(board, 'comment', 'Comment on an issue'))
    .argument('<text>', 'the comment, in Markdown')
    .action(async (number: number, text: string, flags: Flags) => {
      await (await commands()).commentOnIssue(cli.ctx, number, { text, person: flags.as });
      cli.show(flags, { number }, `Commented on #${number}.`);
    });
}

function registerChanges(board: Command, cli: Cli): void {
  const { ctx } = cli;
  signed(onIssue(board, 'move', 'Move an issue, but not past a gate'))
    .argument('<status>', "one of the process's statuses")
    .action(async (number: number, status: string, flags: Flags) => {
      const move = await (await amend()).moveIssue(ctx, number, { status, person: flags.as });
      const done = move.from === move.status ? `#${number} is already at` : `Moved #${number} to`;
      cli.show(flags, { number, ...move }, `${done} ${move.status}.`);
    });

  signed(onIssue(board, 'close', 'Close an issue unbuilt, and stop its hat'))
    .alias('cancel')
    .argument('[reason]', 'why, for a comment')
    .action(async (number: number, reason: string | undefined, flags: Flags) => {
      const changed = await (await amend()).closeIssue(ctx, number, { person: flags.as, reason });
      const message = changed ? `Closed #${number}.` : `#${number} is already closed.`;
      cli.show(flags, { number, changed }, message);
    });

  signed(onIssue(board, 'edit', 'Edit an issue'))
    .option('--title <text>', 'the new title')
    .option('--body <text>', 'the new details')
    .option('--priority <level>', `${PRIORITIES.join(', ')}, or P0 to P3`, priority)
    .option('--depends-on <numbers>', "replaces all its blockers; 'none' removes them", blockers)
    .action(async (number: number, { json, as, ...edit }: Flags & Edit) => {
      if (Object.keys(edit).length === 0)
        throw new UsageError(
          'Say what to change, with --title, --body, --priority or --depends-on.',
        );
      await (await amend()).amendIssue(ctx, number, { ...edit, person: as });
      cli.show({ json }, { number }, `Edited #${number}.`);
    });
}

function registerAfterMerge(board: Command, cli: Cli): void {
  signed(onIssue(board, 'reopen', 'Have the team resume a closed issue'))
    .argument('[text]', 'what is left to do')
    .action(async (number: number, reason: string | undefined, flags: Flags) => {
      const { reopenIssue } = await import('../../operator/reopen.js');
      await reopenIssue(cli.ctx, number, { person: flags.as, reason });
      cli.show(flags, { number }, `Reopened #${number}. The team goes on at its next scan.`);
    });

  signed(onIssue(board, 'revert', 'File an issue that undoes a merged one'))
    .argument('[reason]', 'why, for the new issue')
    .action(async (reverts: number, reason: string | undefined, flags: Flags) => {
      const { revertIssue } = await import('../../operator/revert.js');
      const number = await revertIssue(cli.ctx, reverts, { person: flags.as, reason });
      const message = `Created issue #${number}, which undoes #${reverts} once you approve it.`;
      cli.show(flags, { number, reverts }, message);
    });
}

function registerReplies(board: Command, cli: Cli): void {
  const send = async (number: number, reply: Reply, flags: Flags, done: string): Promise<void> => {
    const { replyToTeam } = await import('../../operator/reply.js');
    const { commit, lessons } = await replyToTeam(cli.ctx, number, { ...reply, person: flags.as });
    const what = commit === undefined ? '' : ` at commit ${commit.slice(0, 12)}`;
    const message = `${done} #${number}${what}. The team acts on it at its next scan.`;
    const result = { number, reply: reply.type, commit, ...(lessons.length > 0 && { lessons }) };
    cli.show(flags, result, [message, ...lessons].join('\n'));
  };
  signed(onIssue(board, 'approve', 'Approve what an issue has under review'))
    .option('--commit <sha>', 'refuse if another commit is under review', commitId)
    .action((number: number, flags: Flags & { commit?: string }) =>
      send(number, { type: 'approve', commit: flags.commit }, flags, 'Approved'),
    );
  signed(onIssue(board, 'reject', 'Send what is under review back'))
    .argument('<feedback>', 'what must change')
    .option('--always', 'also make it a lesson for the project')
    .action((number: number, feedback: string, flags: Flags & { always?: boolean }) =>
      send(number, { type: 'reject', feedback, always: flags.always }, flags, 'Rejected'),
    );
  signed(onIssue(board, 'retry', 'Start an issue in error again')).action(
    (number: number, flags: Flags) => send(number, { type: 'retry' }, flags, 'Asked to retry'),
  );
}

function registerSteering(board: Command, cli: Cli): void {
  const { ctx } = cli;
  signed(onIssue(board, 'steer', 'Redirect the hat at work on an issue'))
    .argument('<text>', 'what it is to know or do')
    .action(async (number: number, text: string, flags: Flags) => {
      const { steerIssue } = await import('../../operator/steer.js');
      const { message, hat } = await steerIssue(ctx, number, { text, person: flags.as });
      cli.show(flags, { number, hat }, message);
    });

  signed(onIssue(board, 'take', 'Stop the team on an issue, and check its branch out'))
    .option('--in <dir>', 'your clone, or a folder for a new one')
    .action(async (number: number, flags: Flags & { in?: string }) => {
      const { takeIssue } = await import('../../operator/take.js');
      const { in: dir, as: person } = flags;
      const { message, ...taken } = await takeIssue(ctx, number, { dir, person });
      cli.show(flags, { number, ...taken }, message);
    });

  signed(onIssue(board, 'give', 'Hand a taken issue back'))
    .option('--in <dir>', "your clone, if not the one that 'take' used")
    .option('--force', 'even if it has unpushed work')
    .action(async (number: number, flags: Flags & { in?: string; force?: boolean }) => {
      const { giveIssue } = await import('../../operator/take.js');
      await giveIssue(ctx, number, { dir: flags.in, force: flags.force, person: flags.as });
      cli.show(flags, { number }, `Handed #${number} back. The team goes on at its next scan.`);
    });
}

function registerUpkeep(board: Command, cli: Cli): void {
  const { ctx } = cli;
  board
    .command('scan')
    .description('In a workspace, scan once and say what is next')
    .action(async (flags: Flags) => {
      const { scanOnce } = await import('../../member/scan-once.js');
      const { lines, ...result } = await scanOnce(ctx);
      cli.show(flags, result, lines.join('\n'));
    });

  board
    .command('setup')
    .description("Create a hosted board's labels, and on GitHub its Project")
    .option('--labels-only', 'keep the status in labels instead')
    .action(async (flags: Flags & { labelsOnly?: boolean }) => {
      const { setupBoard } = await import('../../team/setup-board.js');
      const { openTeamNearby } = await import('../../workspace/open-team.js');
      const result = await setupBoard(ctx, await openTeamNearby(ctx), flags);
      cli.show(flags, result, result.message);
      if (result.refusal) {
        throw new UserError(
          `The change is committed but not pushed: ${result.refusal} Push it, then run this again.`,
        );
      }
    });
}

function onIssue(board: Command, name: string, description: string): Command {
  return board
    .command(name)
    .description(description)
    .argument('<number>', "the issue's number", issueNumber);
}

function passes(value: string | undefined, filter: string | undefined): boolean {
  return filter === undefined || value?.toLowerCase() === filter.trim().toLowerCase();
}

function priority(text: string): Priority {
  const level = readPriority(text);
  if (level) return level;
  throw new InvalidArgumentError(`Choose from: ${PRIORITIES.join(', ')}, or P0 to P3.`);
}

function commitId(text: string): string {
  if (/^[0-9a-f]{7,64}$/i.test(text.trim())) return text.trim().toLowerCase();
  throw new InvalidArgumentError(
    "Give at least 7 digits of the commit's id, as 'botminter board show' prints it.",
  );
}

/** The flag may be given several times. */
function blockers(text: string, earlier: number[] = []): number[] {
  if (text.trim().toLowerCase() === 'none') return earlier;
  // An empty value is refused, as it may come from an unset variable.
  const numbers = text.trim().split(/[\s,]+/);
  return [...new Set([...earlier, ...numbers.map(issueNumber)])];
}
