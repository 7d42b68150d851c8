import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { currentEventsFile } from '../../loop/events/file.js';
import { FILE_START } from '../../loop/events/reader.js';
import type { Job } from '../../process/next.js';
import { type CheckFailure, type CheckPlace, runChecks } from '../../run/checks.js';
import { STATE_FOLDER } from '../../run/state-files.js';
import type { Context } from '../../support/context.js';
import { ensureFolder, isFolder, listFolders, unlessMissing } from '../../support/files.js';
import type { StateFile } from '../../support/state-file.js';
import { Checkout } from '../code/checkout.js';
import { CODE_FOLDER, type Codebase, codeFolder } from '../code/codebase.js';
import { borrowPackages } from '../code/dependency-folders.js';
import type { BranchBase } from '../code/branches.js';
import { ProjectSetup } from '../code/project-setup.js';
import { WorkTree, writeGitDir } from '../code/work-tree.js';
import type { TeamSync } from '../team-sync.js';
import { TEAM_REPO } from '../workspace/workspace.js';
import { type Assignment, assignmentFile, type JobStart } from './assignment.js';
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
    const place = { dir: join(this.dir, TEAM_REPO), index: join(this.state, 'team.index') };
    this.team = new WorkTree(ctx, sync.clone.git, place);
  }

  checkout({ repo }: Codebase): Checkout {
    const { name } = repo.project;
    return new Checkout(repo, join(this.dir, codeFolder(name)), this.indexOf(name));
  }

  async layOut(job: Job, head: string): Promise<JobStart> {
    const { sync, dir } = this;
    await ensureFolder(dir);
    const copyIn = async (): Promise<void> => {
      await this.files.copyIn();
      await new Drafts(sync.workspace.dir, job).copyTo(dir);
    };
    const tip = { branch: sync.clone.home.branch, commit: head };
    // A failure must not leave the other two at work in a folder that counts as free.
    const done = await Promise.allSettled([
      sync.inTurn(copyIn),
      this.team.layOut(tip),
      this.show(job.code && job.project),
    ]);
    for (const each of done) if (each.status === 'rejected') throw each.reason;
    // Scripts ask git where the workspace's root is.
    await writeGitDir(dir, { branch: 'job' });
    return { eventsFile: currentEventsFile(dir), cursor: FILE_START, teamHead: head };
  }

  async layOutCode(
    code: Codebase,
    from: BranchBase,
    place: CheckPlace,
  ): Promise<CheckFailure | undefined> {
    const { name, setup } = code.repo.project;
    const checkout = this.checkout(code);
    await this.show(name);
    const done = join(this.state, `code-${name}.setup.json`);
    const failure = await new ProjectSetup(code.repo, checkout, done).layOut(from, () =>
      runChecks(this.ctx, code.commands('setup', checkout), place),
    );
    if (setup.length === 0) {
      const lenders = await this.otherCheckouts(name);
      await borrowPackages(code.repo.git, {
        commit: from.start.commit,
        dir: checkout.dir,
        lenders,
      });
    }
    return failure;
  }

  eventsFile(): string {
    return currentEventsFile(this.dir);
  }

  async takeBackFiles(): Promise<void> {
    if (await this.sync.inTurn(() => this.files.copyBack())) this.sync.markChanged();
  }

  async takeBackDocuments(
    { job: { writes: allowed }, started }: Assignment,
    keep: (found: Documents) => Promise<void>,
  ): Promise<void> {
    const changed = await this.team.changes();
    const found = await readDocuments(this.ctx, this.team.dir, { changed, allowed });
    await keep({ base: started?.teamHead, ...found });
  }

  /** Leaves one project's checkout in code/, or none. The others wait out of sight, with their dependencies. */
  private async show(project: string | undefined): Promise<void> {
    const [shown, parked] = [join(this.dir, CODE_FOLDER), join(this.state, CODE_FOLDER)];
    await ensureFolder(this.dir);
    await ensureFolder(shown);
    await mkdir(parked, { recursive: true });
    for (const other of (await readdir(shown)).filter((entry) => entry !== project)) {
      const isCheckout = existsSync(this.indexOf(other));
      await moveOrDelete(join(shown, other), isCheckout ? join(parked, other) : undefined);
    }
    if (project === undefined || !(await isFolder(join(parked, project)))) return;
    await moveOrDelete(join(parked, project), join(shown, project));
  }

  private indexOf(project: string): string {
    return join(this.state, `code-${project}.index`);
  }

  /** The project's other checkouts. What a hat has installed in one, a merge's checks may need. */
  private async otherCheckouts(project: string): Promise<string[]> {
    const { dir: workspace } = this.sync.workspace;
    const others = (await jobFolderNumbers(workspace)).filter((number) => number !== this.number);
    const folders = [...others.map((number) => jobFolderOf(workspace, number)), workspace];
    return folders.map((folder) => join(folder, codeFolder(project)));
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
