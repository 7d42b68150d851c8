import type { CheckFailure } from '../../run/checks.js';

export interface Trial {
  /** Undefined if the setup and all checks have passed. */
  failure: CheckFailure | undefined;
  isSetUp: boolean;
  /** How long the checks took, without the setup. */
  checkMs: number;
}

export interface TrialLimits {
  /** For all of it, and for the checks alone. Past either, it fails. */
  totalMs?: number;
  checkMs?: number;
  goFlags?: string;
}

/** Runs a project's setup and checks on variants of one commit, each on a clean checkout. */
export interface Trials {
  /** Without a tree, on the commit itself. Throws if the member or the job is stopped. */
  run(tree?: string, limits?: TrialLimits): Promise<Trial>;
  /** A file as the last run has left it. */
  read(path: string): Promise<string | undefined>;
}
