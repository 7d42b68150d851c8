import { createHash } from 'node:crypto';
import pLimit from 'p-limit';
import type { FindAttachments } from '../../board/attachments.js';
import {
  type Board,
  type Change,
  type Closing,
  type Committer,
  type Issue,
  lastWorkedAt,
  type NewIssue,
  noSuchIssue,
  type PersonEdit,
  type Snapshot,
} from '../../board/board.js';
import {
  childToFile,
  editedBody,
  isAsExpected,
  type Marked,
  partsOf,
  statusToSet,
} from '../../board/change.js';
import { type Intake, isChosen } from '../../board/intake.js';
import { checkComment, checkEdit, checkNewIssue } from '../../board/limits.js';
import { escapeText, type Marker } from '../../board/markup.js';
import { type Clock, utcStamp } from '../../support/clock.js';
import { TEAM_CONFIG_FILE } from '../../support/file-names.js';
import { oneLine } from '../../support/text.js';
import type { TeamLogins } from '../team-logins.js';
import { formatBody, formatTeamComment, readBody, rewrittenBody } from './bodies.js';
import type { RemoteIssue, Tracker } from './tracker.js';

type Result = 'applied' | 'superseded';

/** Issues on a host. A change is several writes there, each of which a replay finds again. */
export class RemoteBoard implements Board {
  readonly place: string;
  readonly folder = undefined;
  readonly isAtomic = false;
  readonly takesSignature = false;
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly tracker: Tracker,
    private readonly setup: { clock: Clock; intake: Intake; logins: TeamLogins },
  ) {
    this.place = tracker.place;
  }

  async scan(): Promise<Snapshot> {
    const { chosen, blockers, leftOut, problems } = await this.inTurn(() => this.tracker.list());
    // The steps that it wrote under an earlier release need their login known too.
    if (this.setup.logins.isMember) await this.enrol();
    const isHeld = (found: RemoteIssue): boolean =>
      hasOnlyUnknownSteps(found) || this.formerLogins(found).length > 0;
    const held = chosen.filter(isHeld).map(({ issue }) => issue);
    const heldChildren = held.flatMap(({ number, parent }) =>
      parent === undefined ? [] : [{ number, parent, why: 'unreadable' as const }],
    );
    const issues = chosen.filter((found) => !isHeld(found)).map(({ issue }) => issue);
    const rest = {
      blockers: [...blockers, ...held],
      leftOut: [...leftOut, ...heldChildren],
      problems: [...problems, ...chosen.flatMap((found) => this.problemsOn(found))],
    };
    const version = createHash('sha256');
    for (const part of [...issues, rest]) version.update(JSON.stringify(part));
    return { version: version.digest('hex'), issues, ...rest };
  }

  async issue(number: number): Promise<Issue | undefined> {
    return (await this.tracker.read(number))?.issue;
  }

  async children(number: number): Promise<Issue[]> {
    const parent = await this.tracker.read(number);
    return parent ? (await this.tracker.children(parent, false)).map(({ issue }) => issue) : [];
  }

  login(): Promise<string> {
    return this.tracker.login();
  }

  closed(limit: number): Promise<Issue[]> {
    return this.tracker.newestClosed(limit);
  }

  async closedSince(since: string): Promise<Issue[]> {
    return (await this.tracker.closedSince(since)).filter(
      (issue) =>
        lastWorkedAt(issue) !== undefined || isChosen(this.setup.intake, issue, () => undefined),
    );
  }

  closing(number: number): Promise<Closing | undefined> {
    return this.tracker.closing(number);
  }

  committers(): ReturnType<Board['committers']> {
    return Promise.resolve(new Map<never, Committer>());
  }

  readonly attachments: FindAttachments = (links, issues) =>
    Promise.resolve(this.tracker.uploads(links, issues));

  apply(change: Change): Promise<Result> {
    return this.writingTo(change.issue, () => this.write(change));
  }

  async create(issue: NewIssue & { marker?: Marker }): Promise<number> {
    checkNewIssue(issue);
    const number = await this.file(issue);
    // The issue is filed; failing now would have it filed twice. Its first move adds the card.
    await this.writingTo(number, () => this.link(number)).catch(() => undefined);
    return number;
  }

  async fileOnce(id: string, issue: NewIssue, triedSince?: string): Promise<number> {
    await this.enrol();
    const recent = triedSince === undefined ? [] : await this.tracker.filedSince(triedSince);
    for (const { number, body } of recent) {
      if (readBody(body, true).marker?.step !== id) continue;
      // Anybody can write that line. A read believes it only from the team.
      if ((await this.tracker.read(number))?.marker?.step === id) return number;
    }
    const { status, parent, note } = issue;
    return this.create({ ...issue, marker: { step: id, status, parent, note } });
  }

  async comment(number: number, text: string, check?: (issue: Issue) => void): Promise<void> {
    checkComment(text);
    const found = await this.tracker.read(number);
    if (!found) throw noSuchIssue(number);
    check?.(found.issue);
    await this.writingTo(number, () => this.tracker.comment(number, escapeText(text)));
  }

  async amend(number: number, edit: PersonEdit): Promise<void> {
    checkEdit(edit);
    const found = await this.tracker.read(number);
    if (!found) throw noSuchIssue(number);
    const { issue, marker } = found;
    if (edit.status !== undefined) await this.tracker.checkStatus?.(edit.status);
    const title = edit.title === undefined ? undefined : oneLine(edit.title);
    const text = editedBody(issue, edit);
    const body = text === undefined ? undefined : rewrittenBody(issue, marker, text);
    await this.writingTo(number, async () => {
      if ((title ?? body) !== undefined) await this.tracker.edit(number, { title, body });
      if (edit.dependsOn) await this.tracker.setBlockers(found, edit.dependsOn);
      if (edit.priority) await this.tracker.setPriority(found, edit.priority);
      if (edit.status !== undefined) await this.tracker.move(found, edit.status);
      if (edit.close && issue.state === 'open') await this.tracker.close(number, 'not_planned');
      if (edit.reopen) await this.tracker.reopen(number, edit.label);
    });
  }

  /**
   * Children, the move, the comments, and last the closing. A replay skips what it finds, and once
   * a comment is there it never moves the issue again, wherever a person has put it since.
   */
  private async write(change: Change): Promise<Result> {
    const found = await this.tracker.read(change.issue);
    if (!found) return 'superseded';
    await this.enrol();
    const { comments, children } = partsOf(change);
    const writtenAt = comments[0] && found.steps.get(comments[0].marker.step);
    const needsAdvance = !writtenAt && !change.isUnconditional;
    if (needsAdvance && !(await this.advance(found, change, children))) return 'superseded';
    const time = utcStamp(this.setup.clock.now());
    for (const comment of comments.filter(({ marker }) => !found.steps.has(marker.step))) {
      await this.tracker.comment(change.issue, formatTeamComment(comment, time));
    }
    if (change.close && (!writtenAt || (await this.isLeftOpen(found, change, writtenAt)))) {
      await this.tracker.close(change.issue, 'completed');
    }
    return 'applied';
  }

  /** Files the children and makes the move. False if a person got there first. */
  private async advance(
    found: RemoteIssue,
    change: Change,
    children: Marked<NewIssue>[],
  ): Promise<boolean> {
    if (!(await this.mayGoOn(found, change))) return false;
    for (const { status } of [change, ...children])
      if (status) await this.tracker.checkStatus?.(status);
    let latest: RemoteIssue | undefined = found;
    if (children.length > 0) {
      await this.fileChildren(found, children);
      // A host has no compare-and-swap, so the last look is right before the move.
      latest = await this.tracker.read(change.issue);
      if (!latest || !(await this.mayGoOn(latest, change))) return false;
    }
    const status = statusToSet(change, latest.issue.labels);
    if (status !== undefined) await this.tracker.move(latest, status);
    return true;
  }

  /** The issue is still the team's, and as the change found it or an earlier attempt left it. */
  private async mayGoOn({ issue }: RemoteIssue, change: Change): Promise<boolean> {
    // A Project's automation may close an issue as soon as its card reaches `done`.
    const state = change.close && change.status !== undefined ? 'open' : issue.state;
    if (!isAsExpected(issue, change) && !isAsExpected({ ...issue, state }, afterMove(change))) {
      return false;
    }
    const parents = new Map<number, Issue>();
    for (let number = issue.parent; number !== undefined && !parents.has(number);) {
      const parent = await this.issue(number);
      if (parent?.state !== 'open') break;
      parents.set(number, parent);
      number = parent.parent;
    }
    return isChosen(this.setup.intake, issue, (number) => parents.get(number));
  }

  /** Whether a change was cut short before it closed the issue, and no person has stepped in. */
  private async isLeftOpen(found: RemoteIssue, change: Change, since: string): Promise<boolean> {
    const { issue } = found;
    if (issue.state === 'closed' || !isAsExpected(issue, afterMove(change))) return false;
    return !(await this.tracker.wasReopened(found, since));
  }

  /** A child that an earlier attempt has filed is not filed again. */
  private async fileChildren(parent: RemoteIssue, children: Marked<NewIssue>[]): Promise<void> {
    const filed = await this.tracker.children(parent, true);
    const numbers: number[] = [];
    for (const child of children) {
      const earlier = filed.find(({ marker }) => marker?.step === child.marker.step);
      const number = earlier?.issue.number ?? (await this.file(childToFile(child, numbers)));
      numbers.push(number);
      await this.link(number, parent);
    }
  }

  private file(issue: NewIssue & { marker?: Marker }): Promise<number> {
    return this.tracker.file({ ...issue, title: oneLine(issue.title), body: formatBody(issue) });
  }

  private async link(number: number, parent?: RemoteIssue): Promise<void> {
    const found = await this.tracker.read(number);
    if (found) await this.tracker.link(found, parent);
  }

  /** An enrolled login that has lost its access can still comment, and edit its old steps. */
  private formerLogins({ withoutAccess }: RemoteIssue): string[] {
    return [...withoutAccess].filter((login) => !this.setup.logins.isNamed(login));
  }

  private problemsOn(found: RemoteIssue): string[] {
    const has = `#${found.issue.number} has a step`;
    const key = `${this.tracker.loginsKey} in ${TEAM_CONFIG_FILE}`;
    const result = hasOnlyUnknownSteps(found) ? 'the issue is left alone' : 'it counts for nothing';
    return [
      ...[...found.unknown].map(
        (login) =>
          `${has} by ${login}, who is no approver and no login of the team, so ${result}. If a member has run as ${login}, add that to ${key}. If not, delete the marker.`,
      ),
      ...this.formerLogins(found).map(
        (login) =>
          `${has} by ${login}, who may no longer write there, so the issue is left alone. If a member wrote it, add ${login} to ${key} until the issue is closed. If not, delete the marker.`,
      ),
      ...[...found.untrustedEditors].map(
        (login) =>
          `${has} that was edited by ${login}, who is no approver, so it counts for nothing. Delete that comment.`,
      ),
    ];
  }

  private async enrol(): Promise<void> {
    await this.setup.logins.enrol(await this.tracker.login());
  }

  /** No list may show a write yet, even one that failed, so the next scan reads the issue again. */
  private async writingTo<T>(number: number, write: () => Promise<T>): Promise<T> {
    try {
      return await write();
    } finally {
      this.tracker.expire(number);
    }
  }
}

/** Without the steps that it cannot believe, the team would start this issue again. */
function hasOnlyUnknownSteps({ steps, unknown }: RemoteIssue): boolean {
  return unknown.size > 0 && steps.size === 0;
}

function afterMove({ expected, status = expected.status }: Change): Pick<Change, 'expected'> {
  return { expected: { ...expected, status } };
}
