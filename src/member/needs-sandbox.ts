import type { Next } from '../process/next.js';
import type { Projects } from '../project/projects.js';

/** Whether taking it may start an agent, a setup or a check. */
export function needsSandbox(next: Next, projects: Projects): boolean {
  if (next.type === 'job' || next.type === 'gate-check') return true;
  if (next.type !== 'merge' && next.type !== 'base-check') return false;
  const { setup = [], checks = [] } = projects.codeOf(next.project)?.repo.project ?? {};
  if (next.type === 'base-check') return setup.length + checks.length > 0;
  return checks.length > 0 && (next.into === 'parent' || next.commit !== undefined);
}
