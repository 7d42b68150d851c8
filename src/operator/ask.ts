import type { NewIssue } from '../board/board.js';
import { checkNewIssue } from '../board/limits.js';
import { kindOf } from '../process/process.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { own } from '../support/own.js';
import { oneLine, truncate } from '../support/text.js';
import { commentOnIssue, createIssue, openToWrite, requireIssue, type Signed } from './commands.js';
import type { BoardSession } from './session.js';

const KIND = 'research';
const TITLE_CHARS = 100;

interface Question extends Signed {
  text: string | undefined;
  project?: string | undefined;
  /** The issue that it follows up. Without a text, nothing is written. */
  issue?: number | undefined;
}

/** Puts a question, or a follow-up, on the board. Returns its issue's number. */
export async function putQuestion(ctx: Context, question: Question): Promise<number> {
  const { text, project, person, issue: number } = question;
  const session = await openToWrite(ctx, person);
  if (number === undefined) {
    return createIssue(ctx, { ...draftQuestion(session, text ?? '', project), person });
  }
  const issue = await requireIssue(session, number);
  if (!session.process || kindOf(session.process, issue) !== KIND) {
    throw new UserError(`#${number} is no question. To comment, use 'botminter board comment'.`);
  }
  if (text === undefined) return number;
  if (issue.state === 'closed') {
    throw new UserError(`#${number} has ended. Ask anew, or use 'botminter board reopen'.`);
  }
  await commentOnIssue(ctx, number, { text, person });
  return number;
}

export function draftQuestion(
  { process, config }: BoardSession,
  text: string,
  project: string | undefined,
): NewIssue {
  const body = text.trim();
  if (body === '') throw new UserError('The question is empty. Say what you want to know.');
  if (!own(process?.kinds ?? {}, KIND)) {
    throw new UserError(
      `This team's process has no kind '${KIND}'. With the profile compact or scrum, 'botminter upgrade' adds it. Otherwise add it to process.yml.`,
    );
  }
  const projects = Object.keys(config.projects);
  if (project === undefined ? projects.length > 1 : !projects.includes(project)) {
    const fix = projects.length > 0 ? `Name one of: ${projects.join(', ')}.` : 'The team has none.';
    throw new UserError(`Which project is the question about? ${fix}`);
  }
  const title = truncate(oneLine(body), TITLE_CHARS);
  const issue = { kind: KIND, title, body: title === body ? '' : body, project };
  checkNewIssue(issue);
  return issue;
}
