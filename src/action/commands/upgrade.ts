import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { whyKeepFormat } from '../../member/raise-format.js';
import type { ChangedDefault } from '../../team/upgrade/changed-defaults.js';
import { upgradeTeam } from '../../team/upgrade/upgrade.js';
import { deliver } from '../deliver.js';
import { Links } from '../links.js';
import { locateTeam } from '../locate.js';
import { codeBlock, type Markdown, md, table } from '../markdown.js';
import type { ActionResult, ActionStep } from '../step.js';
import { workflowsToCommit, withWorkflowsIfAllowed } from '../workflow-files.js';

export async function upgrade(step: ActionStep<'upgrade'>): Promise<ActionResult> {
  const { ctx } = step;
  const { dryRun, prefer, push } = step.inputs;
  const team = await locateTeam(step);
  const made = await withWorkflowsIfAllowed(step, team, ({ workflows }) =>
    upgradeTeam(ctx, team, {
      ...{ dryRun, prefer, push, workflows },
      whyKeepFormat: () => whyKeepFormat(ctx, team),
    }),
  );
  if (made.diff) ctx.report.info(made.diff);
  const links = new Links(ctx, team);
  const editorFor = (path: string, text: string): Markdown =>
    existsSync(join(team.dir, path)) ? links.editFile(path) : links.newFile(path, text);
  const failed = made.conflicts.length > 0;
  const details = [
    ...defaultsTable(made.defaults),
    ...(made.diff ? [codeBlock('diff', made.diff)] : []),
    ...(dryRun || failed ? [] : workflowsToCommit(made.withheld, editorFor)),
  ];
  if (!failed) return deliver(step, team, made, details);
  const next = md`**Next:** make those lines agree and commit, or run this again with the input \`prefer: mine\` or \`prefer: new\`.`;
  return {
    ...(await deliver(step, team, made, [...details, next])),
    headline: `Your edits conflict with this release in ${made.conflicts.join(', ')}. Fix them, or set the input 'prefer'.`,
    failed,
  };
}

function defaultsTable(defaults: ChangedDefault[]): Markdown[] {
  const header = ['Changed default', 'What brings the old behaviour back', 'In'];
  const rows = defaults.map(({ change, line, files }) => [change, line, files.join(', ')]);
  return rows.length > 0 ? [table(header, rows)] : [];
}
