import { renderPrompt } from '../loop/prompt.js';
import { hatFor } from '../loop/topics.js';
import { holdWorkspace } from '../loop/workspace-lock.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { TeamSync } from './team-sync.js';
import { Poller, type PollResult } from './poller.js';
import { scanForRalph } from './ralph-engine/relay.js';
import { humanBehindRalph } from '../loop/ralph-engine/robot.js';
import { whereElse } from './shift/lease.js';
import { findWorkspace, type Workspace } from './workspace/workspace.js';

interface ScanReport {
  /** The result line of the triplet. */
  summary: string;
  dispatch?: { issue: number; hat: string; topic: string; prompt: string };
  /** What to show a person. */
  lines: string[];
}

/** `board scan`: one cycle with no model, in the workspace that the command runs in. */
export async function scanOnce(ctx: Context): Promise<ScanReport> {
  const workspace = await findWorkspace(ctx);
  if (!workspace) {
    throw new UserError(
      `${ctx.cwd} is not in a workspace. Run 'botminter create-workspace MEMBER', and scan from there.`,
    );
  }
  // An agent of ralph scans on behalf of the launch that holds the workspace.
  if (ctx.env.RALPH_EVENTS_FILE) return scanAsAgent(ctx, workspace);
  const release = await holdWorkspace(ctx, workspace.dir);
  try {
    const elsewhere = await whereElse(ctx, workspace);
    if (elsewhere)
      throw new UserError(`${workspace.member} is running ${elsewhere}, and scans by itself.`);
    // What the scan says belongs to its result, so that `--json` prints nothing else.
    const said: string[] = [];
    const keep = (text: string): void => void said.push(text.trimEnd());
    const warn = (message: string): void => ctx.report.warn(message);
    const quiet = { ...ctx, report: { info: keep, output: keep, warn } };
    const scan = await scanAsPerson(quiet, await TeamSync.start(quiet, workspace));
    return { ...scan, lines: [...said, ...scan.lines] };
  } finally {
    await release();
  }
}

async function scanAsPerson(ctx: Context, sync: TeamSync): Promise<ScanReport> {
  const poller = Poller.unattended(ctx, sync);
  try {
    const { summary, failed, dispatch } = await poller.cycle({});
    if (failed) throw new UserError(summary);
    if (!dispatch) return { summary, lines: [summary] };
    const { event, issue } = dispatch;
    const hat = hatFor(sync.config, event.topic);
    const setting = (await (await poller.scanner()).prepare?.(hat, [event], true)) ?? 'skip';
    if (setting === 'skip') return { summary, lines: [summary] };
    const prompt = renderPrompt(setting.parts ?? []);
    const next = `Next: ${hat} on #${issue}. 'botminter prompt ${sync.workspace.member} --issue ${issue}' shows its prompt.`;
    return {
      summary,
      dispatch: { issue, hat, topic: event.topic, prompt },
      lines: [summary, next],
    };
  } finally {
    await poller.close();
  }
}

async function scanAsAgent(ctx: Context, workspace: Workspace): Promise<ScanReport> {
  // The last hat's files in team-repo/ are published before a sync may touch them.
  const sync = await TeamSync.start(ctx, workspace, { sync: false });
  const human = await humanBehindRalph(ctx, workspace.dir, sync.config);
  const poller = Poller.unattended(ctx, sync, human);
  let result: PollResult | undefined;
  try {
    const lines = await scanForRalph(ctx, {
      workspaceDir: workspace.dir,
      config: sync.config,
      scannerHat: sync.settings.memberConfig.scanner,
      scanner: await poller.scanner(),
      cycle: async () => (result = await poller.cycle({ obstacle: await sync.follow() })),
    });
    return { summary: result?.summary ?? lines.join(' '), lines };
  } finally {
    await poller.close();
  }
}
