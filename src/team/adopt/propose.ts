import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { TEAM_CONFIG_FILE } from '../../support/file-names.js';
import { type ProjectFiles, withProjectFiles } from './project-files.js';
import { type Proposal, TOOLCHAINS } from './toolchains.js';

/** `setup` and `checks` for the project at a URL. What cannot be read is warned of and left out. */
export async function proposeCommands(ctx: Context, url: string): Promise<Proposal[]> {
  const warn = (error: unknown): undefined => {
    if (!(error instanceof UserError)) throw error;
    ctx.report.warn(error.message);
  };
  const propose = async (files: ProjectFiles): Promise<Proposal[]> => {
    const found: Proposal[] = [];
    for (const toolchain of TOOLCHAINS) {
      const proposal = await Promise.resolve(toolchain(files)).catch(warn);
      if (proposal) found.push(proposal);
    }
    warnOfUnignored(ctx, found, (await files.read('.gitignore').catch(warn)) ?? '');
    return found;
  };
  const proposals = (await withProjectFiles(ctx, url, propose).catch(warn)) ?? [];
  if (proposals.every(({ checks }) => checks.length === 0)) {
    ctx.report.warn(
      `Found no checks to propose, so code would be merged untested. Give the project 'checks' in ${TEAM_CONFIG_FILE}.`,
    );
  }
  return proposals;
}

function warnOfUnignored(ctx: Context, proposals: Proposal[], gitignore: string): void {
  const ignored = gitignore
    .split('\n')
    .map((line) => line.trim().replace(/^(?:\*\*)?\/|\/?\**$/g, ''));
  for (const { output } of proposals) {
    if (output === undefined || ignored.includes(output)) continue;
    ctx.report.warn(
      `The project's .gitignore does not name ${output}/. Add it, or a hat's work may include that folder.`,
    );
  }
}
