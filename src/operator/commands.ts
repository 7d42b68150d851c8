import type { Issue, NewIssue } from '../board/board.js';
import { readDependencies, withDependencies } from '../board/dependencies.js';
import { asChosen } from '../board/intake.js';
import { checkComment, checkEdit } from '../board/limits.js';
import { withBinding } from '../board/markup.js';
import { spelledAsIn } from '../process/process.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { checkName } from '../support/names.js';
import { oneLine } from '../support/text.js';
import { intakeOf } from '../team/team-config.js';
import { checkBlockers } from './blockers.js';
import { writeToBoard } from './delivery.js';
import { type BoardSession, openToWrite, requireIssue, type Signed } from './session.js';

type WantedIssue = Partial<NewIssue> & Pick<Issue, 'title' | 'dependsOn'>;

export async function createIssue(
  ctx: Context,
  { person, ...wanted }: WantedIssue & Signed,
): Promise<number> {
  const session = await openToWrite(ctx, person);
  const { title, body: text = '', project, parent, priority, dependsOn = [] } = wanted;
  checkEdit({ title, body: text, dependsOn });
  const kind = chooseKind(session, wanted.kind);
  if (project !== undefined) requireAmong(project, Object.keys(session.config.projects), 'project');
  if (parent !== undefined) await requireIssue(session, parent);
  await checkBlockers(session.board, { parent }, dependsOn);
  const named = [...(readDependencies(text).dependsOn ?? []), ...dependsOn];
  const body = dependsOn.length > 0 ? withDependencies(text, named) : text;
  return fileIssue(session, { kind, title, body, project, parent, priority }, person);
}

/** Files it so that the team takes it. */
export function fileIssue(
  session: BoardSession,
  issue: NewIssue,
  person?: string,
): Promise<number> {
  return writeToBoard(session, { person, issue: asChosen(intakeOf(session.config), issue) });
}

/** `question` is the `requestId` of the one that the comment answers. It answers no other. */
export async function commentOnIssue(
  ctx: Context,
  number: number,
  { text, person, question }: { text: string; question?: string | undefined } & Signed,
): Promise<void> {
  const session = await openToWrite(ctx, person);
  checkComment(text);
  const bound = question ? withBinding(text, { request: question, via: 'console' }) : text;
  await writeToBoard(session, { person, number, text: bound, request: question });
}

function chooseKind({ process }: BoardSession, given: string | undefined): string {
  const kinds = Object.keys(process?.kinds ?? {});
  const kind = given === undefined ? process?.default_kind : spelledAsIn(kinds, given.trim());
  if (kind === undefined)
    throw new UserError(`Name the kind with --kind, such as ${kinds[0] ?? 'epic'}.`);
  if (process) requireAmong(kind, kinds, 'kind');
  else checkName(kind, 'kind');
  return kind;
}

function requireAmong(name: string, choices: string[], what: string): void {
  if (choices.includes(name)) return;
  const fix =
    choices.length > 0
      ? `Choose from: ${choices.join(', ')}.`
      : `Run 'botminter add-${what}' first.`;
  throw new UserError(`The team has no ${what} '${oneLine(name)}'. ${fix}`);
}
