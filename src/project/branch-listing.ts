// Reads what a project's server says of its branches.
import { detach } from '../support/detach.js';
import { UserError } from '../support/errors.js';
import {
  BRANCH_FOLDER,
  type Branches,
  issueBranch,
  KEPT_REFS,
  rescueBranch,
  type Tip,
} from './branches.js';

const USUAL_DEFAULTS = ['main', 'master'];

export const LIST_BRANCHES = [
  'ls-remote',
  '--symref',
  'origin',
  'HEAD',
  'refs/heads/*',
  `${KEPT_REFS}*`,
];

export interface Listing {
  tips: Map<string, Tip>;
  /** The default branch, if the config or the server names one. */
  named: string | undefined;
  hasBundles?: boolean;
}

/** `listing` is what `LIST_BRANCHES` prints, and `configured` the project's `branch`. */
export function readListing(listing: string, configured: string | undefined): Listing {
  const tips = new Map(
    [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, commit = '', branch = '']) => [
      branch,
      { branch, commit },
    ]),
  );
  const named = configured ?? /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1];
  return detach({ tips, named, hasBundles: listing.includes(`\t${KEPT_REFS}`) });
}

/** `name` is what errors call the project, and `key` its key in the config. */
export function branchesIn(
  { tips, named, hasBundles }: Listing,
  name: string,
  key: string,
): Branches {
  const main = (named ? [named] : USUAL_DEFAULTS).map((branch) => tips.get(branch)).find(Boolean);
  if (!main) {
    throw new UserError(
      `${name} has no branch '${named ?? 'main'}'. Set projects.${key}.branch in botminter.yml to one that it has.`,
    );
  }
  if (tips.has(BRANCH_FOLDER)) {
    throw new UserError(
      `${name} has a branch '${BRANCH_FOLDER}', beside which git allows none like '${issueBranch(1)}'. Rename or delete it.`,
    );
  }
  return {
    main,
    all: [...tips.values()],
    hasBundles: hasBundles === true,
    of: (issue) => tips.get(issueBranch(issue)),
    rescuedOf: (issue) =>
      [...tips.values()].filter(({ branch }) => branch.startsWith(rescueBranch(issue, ''))),
  };
}
