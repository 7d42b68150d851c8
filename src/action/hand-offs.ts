import pLimit from 'p-limit';
import { despiteOutage } from '../member/outage.js';
import { type Choice, chooseMembers, type Prospect } from '../member/wake/choose.js';
import { lookOut } from '../member/wake/lookout.js';
import { type Context, muted } from '../support/context.js';
import { describeFailure, onUserError } from '../support/errors.js';
import type { Team } from '../team/team.js';
import { dispatchShift, type LaunchWorkflow } from './dispatch.js';
import { type Markdown, md, table } from './markdown.js';
import type { ActionStep } from './step.js';

/** What is due now. An outage is waited out. */
export function lookForWork(ctx: Context, team: Team, signal?: AbortSignal): Promise<Prospect> {
  return despiteOutage(ctx, signal, () => lookOut(ctx, team));
}

export function wakeTable(wakes: Choice['wakes']): Markdown[] {
  const rows = [...wakes].map(([name, work]) => [name, work.map(({ what }) => what).join('; ')]);
  return rows.length === 0 ? [] : [table(['Woken', 'For'], rows)];
}

export function unstaffedNote(
  { unstaffed }: Pick<Choice, 'unstaffed'>,
  manage: Markdown,
): Markdown[] {
  if (unstaffed.length === 0) return [];
  const work = unstaffed.map(({ what }) => what).join('; ');
  return [
    md`No member can start on this now: ${work}. A member that is paused, or has spent its daily budget, starts no hat. If none has the hat, run ${manage} with \`add-member\`.`,
  ];
}

/**
 * Wakes the members that a `once` shift has made work for. They cannot wake each other
 * forever: only work that was not due when this shift began counts, and that takes a step on the board.
 */
export class HandOffs implements Choice {
  readonly wakes: Choice['wakes'] = new Map();
  unstaffed: Choice['unstaffed'] = [];
  /** Work that was due before the shift, or has woken somebody. Undefined if it could not be read. */
  private known: Set<string> | undefined;
  private readonly inTurn = pLimit(1);
  /** The shift itself says what is wrong on the board. */
  private readonly quiet: Context;

  constructor(
    private readonly step: ActionStep<'launch'>,
    private readonly team: Team,
    private readonly target: LaunchWorkflow,
    private readonly signal: AbortSignal,
  ) {
    this.quiet = { ...step.ctx, report: muted(step.ctx.report, 'warn', 'output') };
  }

  /** Comes before the shift. */
  async begin(): Promise<void> {
    const due = await lookForWork(this.quiet, this.team, this.signal).catch(
      onUserError(({ message }) =>
        this.step.ctx.report.warn(`This shift will wake nobody. ${message}`),
      ),
    );
    if (due) this.known = new Set(due.work.map(({ key }) => key));
  }

  /** For a shift that goes on, or has failed. */
  async wakeOrWarn(): Promise<void> {
    await this.wake({ alsoSelf: false }).catch((error: unknown) => {
      this.step.ctx.report.warn(`Nobody is woken. ${describeFailure(error)}`);
    });
  }

  /** `alsoSelf` is for work that has come in since the shift's last scan. */
  wake({ alsoSelf }: { alsoSelf: boolean }): Promise<void> {
    return this.inTurn(async () => {
      const { step, known, signal } = this;
      if (!known || signal.aborted) return;
      const { roster, work, busy } = await lookForWork(this.quiet, this.team, signal);
      const candidates = roster.filter(
        ({ name, isRunning }) => alsoSelf || isRunning || name !== step.inputs.member,
      );
      const news = work.filter(({ key, isRetry }) => !isRetry && !known.has(key));
      const { wakes } = chooseMembers({ roster: candidates, work: news, busy });
      this.unstaffed = chooseMembers({ roster, work, busy }).unstaffed;
      for (const [member, due] of wakes) {
        await dispatchShift(step, this.target, member, signal);
        step.ctx.report.info(`Woke ${member}: ${due.map(({ what }) => what).join('; ')}`);
        for (const { key } of due) known.add(key);
        this.wakes.set(member, [...(this.wakes.get(member) ?? []), ...due]);
      }
    });
  }
}
