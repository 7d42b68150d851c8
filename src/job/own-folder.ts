import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { OUTBOX } from '../human/outbox.js';
import { FILE_START } from '../loop/events/reader.js';
import type { Job } from '../process/next.js';
import type { CheckFailure, CheckPlace } from '../run/checks.js';
import type { Reach } from '../run/sandbox/bubblewrap.js';
import { STATE_FOLDER } from '../run/state-files.js';
import { removeAll } from '../support/agent-files.js';
import type { Context } from '../support/context.js';
import { ensureFolder, isFolder, listFolders, unlessMissing } from '../support/files.js';
import type { StateFile } from '../support/state-file.js';
import { listed } from '../support/text.js';
import { Checkout } from '../project/checkout.js';
import { CODE_FOLDER, type Codebase, codeFolder } from '../project/codebase.js';
import type { BranchBase } from '../project/branches.js';
import { runCommands } from '../project/run-commands.js';
import { ProjectSetup } from '../project/project-setup.js';
import { surveyIfNew } from '../project/survey.js';
import { WorkTree, writeGitDir } from '../project/work-tree.js';
import type { TeamSync } from '../workspace/team-sync.js';
import { maySurface } from '../workspace/surfaced-files.js';
import { SetAside } from '../workspace/set-aside.js';
import { TEAM_REPO } from '../workspace/workspace.js';
import { type Assignment, assignmentFile, type JobStart, type Work } from './assignment.js';
import { type Documents, readDocuments } from './documents.js';
import { Drafts } from './drafts.js';
import type { JobFolder } from './job-context.js';
import { MemberFiles } from './member-files.js';

/** In the workspace: what the member knows of each job folder, out of its agent's way. */
const JOB_STATE = `${STATE_FOLDER}/jobs`;

/**
 * A job's folder lies beside the workspace, not in it. So git and agent CLIs, which look upwards,
 * find nothing of the workspace, and a command such as `../agent.sh` means the same in both.
 */
export function jobFolderOf(workspaceDir: string, number: number): string {
  return join(dirname(workspaceDir), `.${basename(workspaceDir)}.job-${number}`);
}

/** The numbers of the job folders that a workspace has used. */
export async function jobFolderNumbers(workspaceDir: string): Promise<number[]> {
  return (await listFolders(join(workspaceDir, JOB_STATE))).map(Number).filter(Number.isInteger);
}

/** A folder that one job at a time has to itself. It keeps only installed dependencies for the next. */
export class OwnFolder implements JobFolder {
  readonly isClean = true;
  readonly dir: string;
  readonly assignment: StateFile<Assignment>;
  private readonly state: string;
  private readonly files: MemberFiles;
  private readonly team: WorkTree;
  /** Its agent has passed the limit on disk. */
  private isFull = false;

  constructor(
    private readonly ctx: Context,
    private readonly sync: TeamSync,
    readonly number: number,
  ) {
    const { dir: workspace } = sync.workspace;
    this.dir = jobFolderOf(workspace, number);
    this.state = join(workspace, JOB_STATE, String(number));
    this.assignment = assignmentFile(join(this.state, 'assignment.json'));
    this.files = new MemberFiles(ctx, { workspace, dir: this.dir, state: this.state });
    const place = {
      root: this.dir,
      dir: join(this.dir, TEAM_REPO),
      state: join(this.state, 'team'),
    };
    this.team = new WorkTree(ctx, sync.clone.git, place);
  }

  reach(code: Codebase | undefined): Reach {
    const { dir: root } = this;
    // The member uses these two while the agent runs. As mounts, they cannot become links.
    const write = [root, join(root, STATE_FOLDER), join(root, OUTBOX)];
    const borrowed = [
      join(this.sync.clone.git.dir, 'objects'),
      ...(code ? [code.repo.git.dir] : []),
    ];
    const hosts = code && (() => code.hosts.known());
    const onFull = (): void => void (this.isFull = true);
    const checkout = code && this.checkout(code);
    const ignored = async (): Promise<string[]> =>
      checkout ? (await checkout.ignored()).map((path) => resolve(checkout.dir, path)) : [];
    return { root, write, read: borrowed, hosts, isScratch: true, ignored, onFull };
  }

  checkout({ repo }: Codebase): Checkout {
    const { name } = repo.project;
    return new Checkout(repo, {
      root: this.dir,
      dir: join(this.dir, codeFolder(name)),
      state: this.stateOf(name),
    });
  }

  /** Without a job, it is for a hat outside the process, whose code/ is its own and stays. */
  async layOut(job: Job | undefined, head: string): Promise<JobStart> {
    const { sync, dir } = this;
    await ensureFolder(dir);
    const copyIn = async (): Promise<void> => {
      await this.files.copyIn(sync.config, job);
      if (job) await new Drafts(sync.workspace.dir, job).copyTo(dir);
      await mkdir(join(dir, OUTBOX));
    };
    const tip = { branch: sync.clone.home.branch, commit: head };
    // A failure must not leave the other two at work in a folder that counts as free.
    const done = await Promise.allSettled([
      sync.inTurn(copyIn),
      this.team.layOut(tip),
      job && this.show(job.code && job.project),
    ]);
    for (const each of done) if (each.status === 'rejected') throw each.reason;
    // Scripts ask git where the workspace's root is.
    await writeGitDir(dir, { branch: 'job' });
    return { eventsFile: this.eventsFile(), cursor: FILE_START, teamHead: head };
  }

  async layOutCode(
    code: Codebase,
    from: BranchBase,
    place: CheckPlace,
  ): Promise<CheckFailure | undefined> {
    const { name } = code.repo.project;
    const checkout = this.checkout(code);
    await this.show(name);
    await surveyIfNew(code, from, place);
    const done = join(this.state, `code-${name}.setup.json`);
    return new ProjectSetup(code.repo, checkout, done).layOut(from, () =>
      runCommands(code, 'setup', { checkout, from, place }),
    );
  }

  eventsFile(): string {
    return join(this.dir, STATE_FOLDER, 'events.jsonl');
  }

  async takeBackFiles(): Promise<void> {
    if (await this.sync.inTurn(() => this.files.copyBack(this.sync.config)))
      this.sync.markChanged();
  }

  async takeBackDocuments(
    { job: { writes: allowed }, started }: Work,
    keep: (found: Documents) => Promise<void>,
  ): Promise<void> {
    const changed = await this.team.changes();
    const found = await readDocuments(this.ctx, this.team.dir, { changed, allowed });
    await keep({ base: started?.teamHead, ...found });
    // All of the work is out by now.
    if (this.isFull) await removeAll(join(this.dir, CODE_FOLDER));
    this.isFull = false;
  }

  /** A hat outside the process publishes nothing, so what it wrote in team-repo/ is only kept. */
  async setAsideTeamFiles(): Promise<void> {
    const changed = await this.team.changes();
    const { files, dropped } = await readDocuments(this.ctx, this.team.dir, {
      changed,
      allowed: changed,
    });
    const aside = new SetAside(this.ctx, this.sync.workspace.dir);
    const kept = Object.keys(files).filter((path) => files[path] !== null && maySurface(path));
    for (const path of kept) await aside.copy(join(this.team.dir, path), join(TEAM_REPO, path));
    const { report } = this.ctx;
    if (kept.length > 0)
      report.warn(
        `A hat changed ${listed(kept)} in ${TEAM_REPO}/. Its version is in ${await aside.name()}.`,
      );
    if (dropped.length > 0)
      report.warn(`These changes of a hat in ${TEAM_REPO}/ are not kept: ${listed(dropped)}`);
  }

  /** Leaves one project's checkout in code/, or none. The others wait out of sight, with their dependencies. */
  private async show(project: string | undefined): Promise<void> {
    const [shown, parked] = [join(this.dir, CODE_FOLDER), join(this.state, CODE_FOLDER)];
    await ensureFolder(this.dir);
    await ensureFolder(shown);
    await mkdir(parked, { recursive: true });
    for (const other of (await readdir(shown)).filter((entry) => entry !== project)) {
      const isCheckout = existsSync(this.stateOf(other));
      await moveOrDelete(join(shown, other), isCheckout ? join(parked, other) : undefined);
    }
    if (project === undefined || !(await isFolder(join(parked, project)))) return;
    await moveOrDelete(join(parked, project), join(shown, project));
  }

  private stateOf(project: string): string {
    return join(this.state, `code-${project}`);
  }
}

/** A checkout that cannot be moved, as to another disk, is only a cache. */
async function moveOrDelete(from: string, to: string | undefined): Promise<void> {
  if (to !== undefined) {
    await rm(to, { recursive: true, force: true });
    await unlessMissing(rename(from, to)).catch(() => undefined);
  }
  await rm(from, { recursive: true, force: true });
}
