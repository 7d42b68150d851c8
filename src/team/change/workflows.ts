import { isWithin, textOf } from '../file-set.js';
import type { Edits } from './change-team.js';

const WORKFLOWS = '.github/workflows';

export interface WorkflowOptions {
  /** False leaves .github/workflows/ out of the commit, for a token that may not push there. */
  workflows?: boolean | undefined;
}

/** Takes the workflow files out of `edits` if the options say so, and returns their text. */
export function withholdWorkflows(edits: Edits, options: WorkflowOptions): Record<string, string> {
  const withheld: Record<string, string> = {};
  for (const [path, file] of options.workflows === false ? edits : []) {
    if (!isWithin(path, WORKFLOWS)) continue;
    edits.delete(path);
    if (file) withheld[path] = textOf(file);
  }
  return withheld;
}
