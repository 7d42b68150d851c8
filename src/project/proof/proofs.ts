import * as z from 'zod';
import {
  type OnBase,
  onBaseSchema,
  type Probes,
  probesSchema,
  type ProofFacts,
  type ProofTask,
  type TestFacts,
} from '../../history/proof.js';
import { isOutage, UserError } from '../../support/errors.js';
import { maskOf } from '../../support/mask.js';
import { oneLine, truncate } from '../../support/text.js';
import { type CheckResults, checksKey } from '../check-results.js';
import type { ProjectRepo } from '../project-repo.js';
import { SharedResults } from '../shared-results.js';
import { type ChangedFile, readChange } from './read-change.js';
import { planProbes, runProbes } from './run-probes.js';
import { readTests, testsOnBase } from './tests-on-base.js';
import type { Trials } from './trials.js';

/** A part that has been cut off this often may be what kills its member, or longer than its shifts. */
const MAX_TRIES = 3;
const MAX_TEXT = 120;

const noteSchema = z.object({
  /** How often its member has died during it, and has been stopped. */
  tries: z.int().optional(),
  stops: z.int().optional(),
  onBase: onBaseSchema.optional(),
  probes: probesSchema.optional(),
  /** Why it could not be run. */
  cause: z.string().optional(),
});

type Note = z.infer<typeof noteSchema>;

/** What is proved of a project's commits. It goes by trees, so it knows no issue and no branch. */
export class Proofs {
  private readonly notes: SharedResults<Note>;

  constructor(
    private readonly repo: ProjectRepo,
    private readonly results: CheckResults,
  ) {
    this.notes = new SharedResults(repo, 'proofs', noteSchema);
  }

  /**
   * Runs nothing. The change is from `fork`, and its rework from the tree `reviewed`. With
   * `hasFailed`, the checks are known to fail on the commit, so no run could show anything.
   */
  async factsOf(
    commit: string,
    {
      fork,
      reviewed,
      hasFailed,
    }: { fork: string; reviewed?: string | undefined; hasFailed: boolean },
  ): Promise<ProofFacts> {
    const { git, project, ctx } = this.repo;
    const mayRun = project.checks.length > 0 && !hasFailed;
    const due: ProofTask[] = [];
    const lookUp = async (task: ProofTask): Promise<Note> => {
      const note = (await this.notes.get(await this.keyOf(commit, task))) ?? {};
      if (note.onBase ?? note.probes ?? note.cause) return note;
      if (Math.max(note.tries ?? 0, note.stops ?? 0) >= MAX_TRIES)
        return { cause: `It was cut off ${MAX_TRIES} times.` };
      if (ctx.sandbox?.problem !== undefined) return { cause: 'The member has no sandbox.' };
      due.push(task);
      return { cause: 'It has not run yet.' };
    };
    const testFacts = async (from: string, files: ChangedFile[]): Promise<TestFacts> => {
      const { shape, lines, isToRun } = readTests(files);
      const note = isToRun && mayRun ? await lookUp({ kind: 'tests', from }) : undefined;
      const mask = maskOf(ctx.env);
      return {
        shape,
        lines: lines.map((line) => ({ ...line, text: this.shown(line.text, MAX_TEXT, mask) })),
        onBase: note && (note.onBase ?? { result: 'unknown', detail: note.cause }),
      };
    };
    const probeFacts = async (files: ChangedFile[]): Promise<Probes | undefined> => {
      const { probes, unread } = await planProbes(git, commit, files);
      const none = {
        possible: probes.length,
        tried: 0,
        unnoticed: { count: 0, listed: [] },
        unread,
      };
      if (probes.length === 0) return unread > 0 ? none : undefined;
      const note = await lookUp({ kind: 'probes', from: fork });
      return note.probes ?? { ...none, cause: note.cause };
    };
    const files = await readChange(git, fork, commit);
    return {
      whole: await testFacts(fork, files),
      rework: reviewed
        ? await testFacts(reviewed, await readChange(git, reviewed, commit))
        : undefined,
      probes: mayRun && project.probe_seconds > 0 ? await probeFacts(files) : undefined,
      due,
    };
  }

  /** Runs one part and notes how it ended, unless `signal` has cut it short. */
  async prove(commit: string, task: ProofTask, trials: Trials, signal: AbortSignal): Promise<void> {
    const { repo, notes } = this;
    const began = performance.now();
    const key = await this.keyOf(commit, task);
    const { tries = 0, stops = 0 } = (await notes.get(key)) ?? {};
    await notes.set(key, { tries: tries + 1, stops });
    await repo.setup.clone.refs.flush();
    let note: Note;
    try {
      const change = { ...task, commit, files: await readChange(repo.git, task.from, commit) };
      const isGreen = (await this.results.of(task.from)) === 'passed';
      note =
        task.kind === 'tests'
          ? {
              onBase: this.shownOnBase(await testsOnBase(repo.git, { ...change, isGreen }, trials)),
            }
          : { probes: this.shownProbes(await runProbes(repo, { ...change, began }, trials)) };
    } catch (error) {
      if (signal.aborted) return notes.set(key, { tries, stops: stops + 1 });
      // An outage is no fault of the change's.
      if (isOutage(error)) await notes.set(key, { tries, stops });
      if (isOutage(error) || !(error instanceof UserError)) throw error;
      note = { cause: this.shown(error.message, 300) };
    }
    await notes.set(key, note);
  }

  private async keyOf(commit: string, { kind, from }: ProofTask): Promise<string> {
    const { repo } = this;
    const seconds = kind === 'probes' && repo.project.probe_seconds;
    return checksKey(repo, commit, [kind, await repo.treeOf(from), seconds]);
  }

  private shownOnBase({ result, command, detail }: OnBase): OnBase {
    return {
      result,
      command: command && this.shown(command),
      detail: detail && this.shown(detail, 200),
    };
  }

  private shownProbes({ unnoticed, cause, ...rest }: Probes): Probes {
    const listed = unnoticed.listed.map((edit) => {
      const [text = '', newText = ''] = [edit.text, edit.newText].map((it) => this.shown(it, 2000));
      // Of a long line, the part that differs must be seen.
      let same = 0;
      while (same < text.length && text[same] === newText[same]) same++;
      const from = same > MAX_TEXT - 20 ? same - MAX_TEXT / 2 : 0;
      const cut = (line: string): string =>
        truncate((from ? '…' : '') + line.slice(from), MAX_TEXT);
      return { ...edit, text: cut(text), newText: cut(newText) };
    });
    return { ...rest, unnoticed: { ...unnoticed, listed }, cause: cause && this.shown(cause, 300) };
  }

  /** A secret must be masked before its line is cut. */
  private shown(text: string, limit = MAX_TEXT, mask = maskOf(this.repo.ctx.env)): string {
    return truncate(oneLine(mask.text(text)), limit);
  }
}
