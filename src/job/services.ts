import type { Merger } from '../project/merger.js';
import type { Projects } from '../project/projects.js';
import type { ProcessSetup } from '../workspace/setup.js';
import type { BaseWatch } from './base-watch.js';
import type { Planner } from './planner.js';
import type { Revisions } from './revisions.js';

/** What a job works with, under one version of the config. */
export interface JobServices {
  setup: ProcessSetup;
  planner: Planner;
  projects: Projects;
  revisions: Revisions;
  merger: Merger;
  baseWatch: BaseWatch;
}
