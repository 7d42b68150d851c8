import { basename, dirname, join, relative } from 'node:path';
import type { Context } from '../../support/context.js';
import { onUserError } from '../../support/errors.js';
import { findUp } from '../../support/files.js';
import { Git } from '../../support/git/git.js';
import { checkNewFolder, type InitOptions, initTeam, type MintedTeam } from '../init.js';
import { addMember } from '../members.js';
import { setupBoard } from '../setup-board.js';
import { openTeam, type Team } from '../team.js';
import { type Adoption, type AdoptOptions, planAdoption, READY_TEAM } from './adoption.js';

interface AdoptingTeam extends MintedTeam {
  adoption: Adoption;
  /** Hired if no profile was named. */
  member?: string;
}

/** Makes a team in a new folder for a repo that exists, and gives that repo's board its labels. */
export async function adoptRepo(
  ctx: Context,
  options: Partial<InitOptions> & AdoptOptions,
): Promise<AdoptingTeam> {
  if (options.repo !== undefined) await checkNewFolder(ctx, options.repo);
  const adoption = await planAdoption(ctx, options);
  const name = adoption.project?.name ?? basename(adoption.board?.repository ?? '');
  const { repo = await teamFolder(ctx, name), profile = READY_TEAM.profile } = options;
  const minted = { ...(await initTeam(ctx, { ...options, repo, profile, adoption })), adoption };
  const team = await openTeam(ctx, minted.dir);
  if (adoption.board) await addLabels(ctx, team);
  if (options.profile !== undefined) return minted;
  const { role } = READY_TEAM;
  const { commit, files } = await addMember(ctx, team, { role });
  return { ...minted, commit, files: [...minted.files, ...files].sort(), member: role };
}

/** From within the project's clone it goes beside that, where no `git add` picks it up. */
async function teamFolder(ctx: Context, project: string): Promise<string> {
  const name = `${project}-team`;
  const top = await findUp(ctx.cwd, '.git');
  if (top === undefined) return name;
  const origin = await new Git(ctx, top).attempt(['config', 'remote.origin.url']);
  const isClone = [top, origin.stdout].some((place) => basename(place, '.git') === project);
  return isClone ? relative(ctx.cwd, join(dirname(top), name)) : name;
}

async function addLabels(ctx: Context, team: Team): Promise<void> {
  // The team is made by now, and is of use as soon as the token is right.
  const fix = "Then run 'botminter board setup --labels-only' in the team repo.";
  await setupBoard(ctx, team, { labelsOnly: true }).catch(
    onUserError(({ message }) => ctx.report.warn(`${message} ${fix}`)),
  );
}
