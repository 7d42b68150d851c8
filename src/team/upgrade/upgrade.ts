import { basename } from 'node:path';
import { boardHostOf } from '../../hosts/open-host.js';
import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { MEMBER_CONFIG_FILE, PROCESS_FILE, TEAM_CONFIG_FILE } from '../../support/file-names.js';
import { actionAddress, PINNED_TOOL, TEAM_TEMPLATE, VERSION } from '../../support/installation.js';
import { plural } from '../../support/text.js';
import {
  changeTeam,
  type Edits,
  type PushOptions,
  type TeamChange,
} from '../change/change-team.js';
import { withholdWorkflows, type WorkflowOptions } from '../change/workflows.js';
import {
  below,
  type FileSet,
  filterPaths,
  foldersOf,
  isSameFile,
  overlay,
  placedIn,
  readFolder,
  textOf,
} from '../file-set.js';
import { parseMemberConfig } from '../member-config.js';
import { parseTeamConfig } from '../team-config.js';
import type { Team } from '../team.js';
import { drawDiagram, eraseDiagram } from '../template/diagram.js';
import { keepOwnProfiles } from '../template/own-profile.js';
import { resolveProfile } from '../template/profile.js';
import { OWN_ROLES, renderRole } from '../template/roles.js';
import { isPinned, PINNED_VERSION_FILE, pinnedFiles, renderTeam } from '../template/team-files.js';
import { type ChangedDefault, changedDefaults } from './changed-defaults.js';
import { type Conflict, type Merged, mergeFiles, type Side } from './merge-files.js';
import { inTodaysFormat } from './migrate.js';

export interface UpgradeOptions extends PushOptions, WorkflowOptions {
  dryRun?: boolean | undefined;
  prefer?: Side | undefined;
  /** Asked about a team of an older format. With an answer, the format stays. */
  whyKeepFormat?: () => Promise<string | undefined>;
}

interface Upgrade extends TeamChange {
  /** The changes to the team's own files, then each conflict. The pinned copies are left out. */
  diff: string;
  /** The paths with a conflict. If there is one, nothing was committed. */
  conflicts: string[];
  /** The new text of the workflow files that were left out, by path. */
  withheld: Record<string, string>;
  /** The changed defaults that concern this team. */
  defaults: ChangedDefault[];
}

/** Brings a team to the running version by a three-way merge, with .team-template/ as the base. */
export async function upgradeTeam(
  ctx: Context,
  team: Team,
  options: UpgradeOptions = {},
): Promise<Upgrade> {
  if (basename(ctx.tool.root) === PINNED_TOOL) {
    const address = await actionAddress(ctx);
    throw new UserError(
      `This is the team's pinned botminter, which knows no newer one. Install the newest with 'npm install -g github:${address.replace(/@.*/, '')}' and run 'botminter upgrade' here; in a workflow, use ${address}.`,
    );
  }
  let report: Omit<Upgrade, keyof TeamChange> & { skipped: string[] } = {
    diff: '',
    conflicts: [],
    withheld: {},
    defaults: [],
    skipped: [],
  };
  let obstacle: string | undefined;
  let hasNewProcess = false as boolean;
  const change = await changeTeam(ctx, team, {
    push: options.push,
    plan: async (base) => {
      const present = await base.read();
      const { files, conflicts, skipped } = await upgraded(ctx, team, present, options.prefer);
      const edits = editsBetween(present, files);
      hasNewProcess = edits.has(PROCESS_FILE);
      const raised = inTodaysFormat(present.get(TEAM_CONFIG_FILE));
      obstacle = raised && (await options.whyKeepFormat?.());
      if (raised && obstacle === undefined) edits.set(TEAM_CONFIG_FILE, raised);
      const patch = await base.diff(new Map([...edits].filter(([path]) => !isPinned(path))));
      report = {
        diff: [patch, ...conflicts.map(describe)].filter(Boolean).join('\n\n'),
        conflicts: conflicts.map(({ path }) => path),
        withheld: withholdWorkflows(edits, options),
        defaults: pinnedVersion(present).startsWith('1.') ? changedDefaults(present) : [],
        skipped,
      };
      // With its old base, the next upgrade offers a workflow again until it is committed.
      for (const path of Object.keys(report.withheld)) {
        edits.delete(`${TEAM_TEMPLATE}/team-repo/${path}`);
      }
      const message = resultMessage(edits, report.conflicts, options);
      if (options.dryRun || conflicts.length > 0) edits.clear();
      return {
        subject: `Upgrade botminter to ${VERSION}`,
        edits,
        scope: ['.'],
        message,
      };
    },
  });
  const { skipped, ...found } = report;
  for (const path of skipped) {
    ctx.report.warn(
      `${path} stays as this team has it; see ${TEAM_TEMPLATE}/ for the new release's.`,
    );
  }
  if (hasNewProcess && change.changed && boardHostOf(ctx, team.home, team.config)) {
    ctx.report.warn(
      "The process has changed. Run 'botminter board setup', or the Action's board-setup, to give the board its new labels and statuses.",
    );
  }
  if (obstacle !== undefined) {
    ctx.report.warn(`The team keeps its format until this version starts work. ${obstacle}`);
  }
  return { ...change, ...found };
}

async function upgraded(
  ctx: Context,
  team: Team,
  present: FileSet,
  prefer: Side | undefined,
): Promise<Merged> {
  const template = below(present, TEAM_TEMPLATE);
  checkUpgradable(present, template);
  const skeletons = keepOwnProfiles(readFolder(ctx.tool.skeletons), template);
  const merged = await mergeFiles(
    team.git,
    {
      base: asMinted(template, present),
      mine: eraseDiagram(filterPaths(present, (path) => !isPinned(path))),
      next: asMinted(skeletons, present),
    },
    prefer,
  );
  const files = overlay(await drawDiagram(merged.files), await pinnedFiles(ctx, skeletons));
  return { ...merged, files };
}

function checkUpgradable(present: FileSet, template: FileSet): void {
  if (template.size === 0) {
    throw new UserError(
      `${TEAM_TEMPLATE}/ is missing, and the merge needs it. Restore it from git's history.`,
    );
  }
  const pinned = pinnedVersion(present);
  if (pinned.localeCompare(VERSION, 'en', { numeric: true }) > 0) {
    throw new UserError(
      `This team is on botminter ${pinned}, and this is ${VERSION}. Install the newest release.`,
    );
  }
}

function pinnedVersion(files: FileSet): string {
  return textOf(files.get(PINNED_VERSION_FILE)).trim();
}

/** The team and its members as these skeletons would make them. */
function asMinted(skeletons: FileSet, present: FileSet): FileSet {
  const profile = resolveProfile(
    skeletons,
    parseTeamConfig(textOf(present.get(TEAM_CONFIG_FILE))).profile,
  );
  const sources = { skeletons, profile, ownRoles: below(present, OWN_ROLES) };
  const members = foldersOf(below(present, 'team')).map((member): FileSet => {
    const folder = `team/${member}`;
    const path = `${folder}/${MEMBER_CONFIG_FILE}`;
    const role = present.has(path)
      ? parseMemberConfig(textOf(present.get(path)), path).role
      : member;
    // A release that drops a role must not take the files of those who were hired for it.
    const files = renderRole(sources, role) ?? below(present, folder);
    return placedIn(folder, files);
  });
  const files = overlay(renderTeam(skeletons, profile), ...members);
  files.delete(TEAM_CONFIG_FILE);
  return files;
}

function editsBetween(before: FileSet, after: FileSet): Edits {
  const paths = [...overlay(before, after).keys()];
  const changed = paths.filter((path) => !isSameFile(before.get(path), after.get(path)));
  return new Map(changed.map((path) => [path, after.get(path) ?? null]));
}

function describe({ path, hunks }: Conflict): string {
  return `Conflict in ${path}:\n${hunks}`;
}

function resultMessage(edits: Edits, conflicts: string[], { dryRun }: UpgradeOptions): string {
  if (conflicts.length > 0) {
    return `Nothing was committed: your edits conflict with botminter ${VERSION} in ${conflicts.join(', ')}. Make those lines agree and commit, or run it with --prefer mine or --prefer new.`;
  }
  if (edits.size === 0) return `This team is up to date with botminter ${VERSION}.`;
  const own = [...edits.keys()].filter((path) => !isPinned(path)).length;
  const pinned = own < edits.size ? 'the pinned tool and ' : '';
  const what = `to botminter ${VERSION}: ${pinned}${plural(own, 'file')} of the team's.`;
  return dryRun ? `Dry run complete. Would upgrade ${what}` : `Upgraded ${what}`;
}
