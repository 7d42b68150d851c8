import { Claims } from './claims/claims.js';
import { Merger } from './code/merger.js';
import { Projects } from './code/projects.js';
import { BaseWatch } from './job/base-watch.js';
import { Planner } from './planner.js';
import { Revisions } from './revisions.js';
import type { ProcessSetup } from './setup.js';

/** The parts that work a process for one member, under one version of the config. */
export interface Services {
  setup: ProcessSetup;
  planner: Planner;
  claims: Claims;
  projects: Projects;
  revisions: Revisions;
  merger: Merger;
  baseWatch: BaseWatch;
}

export function servicesFor(setup: ProcessSetup): Services {
  const { clone, member, teamConfig } = setup;
  const projects = new Projects(setup);
  return {
    setup,
    projects,
    planner: new Planner(setup),
    claims: new Claims(clone, member, teamConfig.claim_timeout_seconds * 1000, setup.workspaceDir),
    revisions: new Revisions(setup, projects),
    merger: new Merger(setup, projects),
    baseWatch: new BaseWatch(setup, projects),
  };
}
