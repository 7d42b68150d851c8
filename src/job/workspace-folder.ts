import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { currentEventsFile } from '../loop/events/file.js';
import { cursorAtEnd } from '../loop/events/reader.js';
import type { Job } from '../process/next.js';
import type { CheckFailure, CheckPlace } from '../run/checks.js';
import type { Reach } from '../run/sandbox/bubblewrap.js';
import type { Context } from '../support/context.js';
import { exists } from '../support/files.js';
import type { Git } from '../support/git/git.js';
import type { StateFile } from '../support/state-file.js';
import { agentGit, statusIfSound } from '../project/agent-git.js';
import { Checkout } from '../project/checkout.js';
import { type Codebase, codeFolder } from '../project/codebase.js';
import type { BranchBase } from '../project/branches.js';
import { runCommands } from '../project/run-commands.js';
import { surveyIfNew } from '../project/survey.js';
import type { TeamSync } from '../workspace/team-sync.js';
import { SET_ASIDE } from '../workspace/set-aside.js';
import { privatePath, TEAM_REPO } from '../workspace/workspace.js';
import { type Assignment, assignmentFile, type JobStart, type Work } from './assignment.js';
import { type Documents, readDocuments } from './documents.js';
import { REPORT_FILE } from './issue-prompt.js';
import type { JobFolder } from './job-context.js';

/**
 * The workspace itself as a job's folder. A person who wears a hat after `board scan` works here,
 * and so did every hat of release 1.1.0.
 */
export class WorkspaceFolder implements JobFolder {
  readonly isClean = false;
  readonly dir: string;
  readonly assignment: StateFile<Assignment>;
  private readonly git: Git;

  constructor(
    private readonly ctx: Context,
    private readonly sync: TeamSync,
  ) {
    this.dir = sync.workspace.dir;
    this.assignment = assignmentFile(privatePath(this.dir, 'assignment.json'));
    this.git = agentGit(ctx, join(this.dir, TEAM_REPO), undefined);
  }

  /** A person wears the hat here. A hat's own checks see the workspace, but none of its state. */
  reach(code: Codebase | undefined): Reach {
    return {
      root: this.dir,
      write: [this.dir],
      hide: ['.git', '.ralph', TEAM_REPO].map((name) => join(this.dir, name)),
      hosts: code && (() => code.hosts.known()),
    };
  }

  checkout({ repo }: Codebase): Checkout {
    return new Checkout(repo, {
      root: this.dir,
      dir: join(this.dir, codeFolder(repo.project.name)),
    });
  }

  async layOut(job: Job): Promise<JobStart> {
    // The hat must see what its own scan has just published.
    const syncError = await this.sync.follow();
    if (syncError) throw syncError;
    await rm(join(this.dir, REPORT_FILE), { force: true, recursive: true });
    const eventsFile = currentEventsFile(this.dir);
    const [teamHead] = await this.lines(['rev-parse', '--quiet', '--verify', 'HEAD']);
    const setAside = teamHead && job.writes.length > 0 ? await this.setAsideSince(teamHead) : [];
    return { eventsFile, cursor: cursorAtEnd(eventsFile), teamHead, setAside };
  }

  /** The clone here is a person's own, so its ignored files stay and nothing is known of them. */
  async layOutCode(
    code: Codebase,
    from: BranchBase,
    place: CheckPlace,
  ): Promise<CheckFailure | undefined> {
    const checkout = this.checkout(code);
    await checkout.layOut(from);
    await surveyIfNew(code, from, place);
    return runCommands(code, 'setup', { checkout, from, place });
  }

  eventsFile(started: JobStart): string {
    return started.eventsFile;
  }

  takeBackFiles(): Promise<void> {
    return Promise.resolve();
  }

  takeBackDocuments(
    { job: { writes: allowed }, started }: Work,
    keep: (found: Documents) => Promise<void>,
  ): Promise<void> {
    return this.sync.inTurn(async () => {
      const base = started?.teamHead;
      const status = base && (await exists(this.git.dir)) && (await statusIfSound(this.git));
      if (!base || !status) return keep({ base, files: {}, dropped: [] });
      const changed = [...status.dirty];
      // Since the hat started, a sync has moved the checkout on and set aside what the hat wrote.
      const older = started.setAside ?? [];
      const aside = (await this.setAsideSince(base)).find((commit) => !older.includes(commit));
      const flags = ['-r', '--name-only', base, aside ?? base];
      for (const path of allowed.length > 0 ? await this.lines(['diff-tree', ...flags]) : []) {
        if (!allowed.includes(path) || changed.includes(path)) continue;
        await this.git.attempt(['checkout', aside ?? base, '--', path]);
        changed.push(path);
      }
      await keep({ base, ...(await readDocuments(this.ctx, this.git.dir, { changed, allowed })) });
      if (changed.length === 0) return;
      await this.git.attempt(['reset', '--hard', '--quiet']);
      await this.git.attempt(['clean', '-ffdq']);
    });
  }

  /** The commits in which syncs have kept work that was done on `base`, newest first. */
  private setAsideSince(base: string): Promise<string[]> {
    const flags = ['--sort=-committerdate', '--format=%(objectname)', `--contains=${base}`];
    return this.lines(['for-each-ref', ...flags, `refs/heads/${SET_ASIDE}/*/work`]);
  }

  private async lines(args: string[]): Promise<string[]> {
    return (await this.git.attempt(args)).stdout.split('\n').filter(Boolean);
  }
}
