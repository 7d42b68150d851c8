import type { Process } from '../process/process.js';
import { PROCESS_FILE } from '../support/file-names.js';
import { own } from '../support/own.js';
import type { KeyPath } from '../support/yaml.js';
import { projectOfSchedule } from '../team/schedule-config.js';
import type { TeamConfig } from '../team/team-config.js';

/** What the schedules name, and the team does not have. */
export function* scheduleProblems(
  { schedules, projects }: TeamConfig,
  process: Process | undefined,
): Generator<[path: KeyPath, message: string]> {
  const choices = (among: object): string => `Choose from: ${Object.keys(among).join(', ')}.`;
  const hasProjects = Object.keys(projects).length > 0;
  const add = "Run 'botminter add-project' first.";
  for (const [name, schedule] of Object.entries(schedules)) {
    const at = (key?: string): KeyPath => ['schedules', name, ...(key ? [key] : [])];
    const { kind = process?.default_kind, unless } = schedule;
    if (!process) yield [at(), `files nothing, as the team has no ${PROCESS_FILE}. Add one.`];
    else if (kind === undefined) yield [at(), `needs a \`kind\`. ${choices(process.kinds)}`];
    else if (own(process.kinds, kind) === undefined)
      yield [at('kind'), `the process has no kind '${kind}'. ${choices(process.kinds)}`];

    const project = projectOfSchedule(schedule, projects);
    const known = own(projects, project);
    if (project === undefined && hasProjects) {
      yield [at(), `needs a \`project\`. ${choices(projects)}`];
    } else if (project !== undefined && !known) {
      const fix = hasProjects ? choices(projects) : add;
      yield [at('project'), `the team has no project '${project}'. ${fix}`];
    } else if (unless !== undefined && known?.url === undefined) {
      yield [
        at('unless'),
        `runs in a project's code, so it needs a project with a \`url\`. ${add}`,
      ];
    }
  }
}
