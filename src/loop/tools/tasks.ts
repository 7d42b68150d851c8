import { join } from 'node:path';
import * as z from 'zod';
import type { Clock } from '../../support/clock.js';
import { UserError } from '../../support/errors.js';
import { readText } from '../../support/files.js';
import { parseJson } from '../../support/json.js';
import { oneLine } from '../../support/text.js';
import { AgentFile, checkEntry, daysAgo, freshId } from './agent-file.js';
import { spellStatus, TASK_STATUSES, type TaskStatus } from './task-status.js';

const DEFAULT_PRIORITY = 3;
const prioritySchema = z.coerce.number().int().min(1).max(5).default(DEFAULT_PRIORITY);

// Loose, so that fields which a person or a newer ralph added survive a change.
const taskSchema = z.looseObject({
  id: z.string().min(1),
  title: z.string(),
  description: z.string().nullish(),
  key: z.string().nullish(),
  status: z.string().default('open').transform(spellStatus).pipe(z.enum(TASK_STATUSES)),
  // A task with a broken priority is still to be done. `problems` tells of it.
  priority: prioritySchema.catch(DEFAULT_PRIORITY),
  blocked_by: z
    .array(z.string())
    .nullish()
    .transform((ids) => ids ?? []),
  loop_id: z.string().nullish(),
  created: z.string().default(''),
  started: z.string().nullish(),
  closed: z.string().nullish(),
});

export type Task = z.infer<typeof taskSchema>;

export interface TaskDraft {
  title: string;
  priority: number;
  description?: string;
  /** A task with this key is updated in place of adding another. */
  key?: string;
  blockedBy: string[];
}

export interface TaskQuery {
  status?: TaskStatus;
  /** Closed and failed ones too. */
  all?: boolean;
  /** Only those made or closed in the last so many days. */
  days?: number;
  limit?: number;
}

/** An agent's own to-do list, in `.ralph/agent/tasks.jsonl`. A line that is no task is kept. */
export class Tasks {
  readonly file: AgentFile;

  constructor(
    private readonly workspaceDir: string,
    private readonly clock: Clock,
  ) {
    this.file = new AgentFile(workspaceDir, 'tasks.jsonl');
  }

  async list({ status, all, days, limit }: TaskQuery = {}): Promise<Task[]> {
    const isRecent = (time?: string | null): boolean =>
      days === undefined || Date.parse(time ?? '') > daysAgo(this.clock, days);
    return tasksIn(await this.file.read())
      .filter((task) => (status ? task.status === status : all || isOpen(task)))
      .filter((task) => isRecent(task.created) || isRecent(task.closed))
      .sort((a, b) => rank(a) - rank(b) || a.priority - b.priority)
      .slice(0, limit);
  }

  /** The open tasks whose blockers are all closed. */
  async ready(): Promise<Task[]> {
    const tasks = await this.list({ all: true });
    const closed = new Set(tasks.filter((task) => task.status === 'closed').map(({ id }) => id));
    return tasks.filter(
      (task) => task.status === 'open' && task.blocked_by.every((id) => closed.has(id)),
    );
  }

  async get(id: string): Promise<Task> {
    return taskWithId(await this.list({ all: true }), id);
  }

  /** One sentence for each line that a person must fix. */
  async problems(): Promise<string[]> {
    return (await this.file.read()).split('\n').flatMap((line, index) => {
      const problem = line.trim() && problemIn(line);
      return problem ? [`${this.file.path}:${index + 1} ${problem}`] : [];
    });
  }

  async add(draft: TaskDraft): Promise<{ task: Task; existed: boolean }> {
    const { title, priority, description, key, blockedBy } = draft;
    checkEntry(title, 'title');
    if (description) checkEntry(description, 'description');
    // ralph offers a run only the tasks that carry its id.
    const loopId = (await readText(join(this.workspaceDir, '.ralph', 'current-loop-id')))?.trim();
    return this.file.update((text) => {
      const tasks = tasksIn(text);
      for (const id of blockedBy) taskWithId(tasks, id);
      const existing = key === undefined ? undefined : tasks.find((task) => task.key === key);
      const task: Task = {
        id: freshId('task', this.clock, text),
        status: 'open',
        loop_id: loopId || undefined,
        created: this.now(),
        ...existing,
        title,
        priority,
        key,
        description: description ?? existing?.description,
        blocked_by: blockedBy.length > 0 ? blockedBy : (existing?.blocked_by ?? []),
      };
      return { text: withTask(text, task), result: { task, existed: existing !== undefined } };
    });
  }

  move(id: string, status: TaskStatus): Promise<Task> {
    return this.file.update((text) => {
      const task: Task = { ...taskWithId(tasksIn(text), id), status };
      if (status === 'in_progress') task.started ??= this.now();
      task.closed = isOpen(task) ? undefined : this.now();
      return { text: withTask(text, task), result: task };
    });
  }

  private now(): string {
    return new Date(this.clock.now()).toISOString();
  }
}

function isOpen({ status }: Task): boolean {
  return status === 'open' || status === 'in_progress';
}

function rank({ status }: Task): number {
  return TASK_STATUSES.indexOf(status);
}

function parseTask(line: string): Task | undefined {
  return taskSchema.safeParse(parseJson(line)).data;
}

function problemIn(line: string): string | undefined {
  if (!parseTask(line)) return 'is not a task. Fix or remove that line.';
  const { priority } = parseJson(line) as { priority?: unknown };
  if (prioritySchema.safeParse(priority).success) return undefined;
  return `has no priority from 1 to 5, so it counts as ${DEFAULT_PRIORITY}. Write one.`;
}

function tasksIn(text: string): Task[] {
  return text.split('\n').flatMap((line) => parseTask(line) ?? []);
}

function taskWithId(tasks: Task[], id: string): Task {
  const task = tasks.find((candidate) => candidate.id === id);
  if (task) return task;
  throw new UserError(`Task ${oneLine(id)} not found. See 'ralph tools task list --all'.`);
}

function withTask(text: string, task: Task): string {
  const lines = text.trim() === '' ? [] : text.trimEnd().split('\n');
  const index = lines.findIndex((line) => parseTask(line)?.id === task.id);
  lines[index < 0 ? lines.length : index] = JSON.stringify(task);
  return `${lines.join('\n')}\n`;
}
