import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { upgradeTeam } from '../../team/upgrade/upgrade.js';
import { deliver } from '../deliver.js';
import { Links } from '../links.js';
import { locateTeam } from '../locate.js';
import { codeBlock, type Markdown } from '../markdown.js';
import type { Outcome, Step } from '../step.js';
import { handOver, withWorkflowsIfAllowed } from '../workflow-files.js';

export async function upgrade(step: Step<'upgrade'>): Promise<Outcome> {
  const { ctx } = step;
  const { dryRun, prefer, push } = step.inputs;
  const team = await locateTeam(step);
  const made = await withWorkflowsIfAllowed(step, team, ({ workflows }) =>
    upgradeTeam(ctx, team, { dryRun, prefer, push, workflows }),
  );
  if (made.diff) ctx.report.info(made.diff);
  const links = new Links(ctx, team);
  const editorFor = (path: string, text: string): Markdown =>
    existsSync(join(team.dir, path)) ? links.editFile(path) : links.newFile(path, text);
  const failed = made.conflicts.length > 0;
  const details = [
    ...(made.diff ? [codeBlock('diff', made.diff)] : []),
    ...(dryRun || failed ? [] : handOver(made.withheld, editorFor)),
  ];
  return { ...(await deliver(step, team, made, details)), failed };
}
