import type { NewIssue } from '../board/board.js';
import { checkComment, checkNewIssue } from '../board/limits.js';
import { kindOf } from '../process/process.js';
import { asFollowUp } from '../process/reply/address.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { own } from '../support/own.js';
import { oneLine, truncate } from '../support/text.js';
import { fileIssue } from './commands.js';
import { writeToBoard } from './delivery.js';
import {
  type BoardSession,
  chooseProject,
  openToWrite,
  requireIssue,
  type Signed,
} from './session.js';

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
  if (number === undefined)
    return fileIssue(session, draftQuestion(session, text ?? '', project), person);
  const issue = await requireIssue(session, number);
  if (!session.process || kindOf(session.process, issue) !== KIND) {
    throw new UserError(`#${number} is no question. To comment, use 'botminter board comment'.`);
  }
  if (text === undefined) return number;
  if (issue.state === 'closed') {
    throw new UserError(`#${number} has ended. Ask anew, or use 'botminter board reopen'.`);
  }
  checkComment(text);
  return writeToBoard(session, { person, number, text: asFollowUp(text) });
}

export function draftQuestion(
  session: BoardSession,
  text: string,
  project: string | undefined,
): NewIssue {
  const body = text.trim();
  if (body === '') throw new UserError('The question is empty. Say what you want to know.');
  if (!own(session.process?.kinds ?? {}, KIND)) {
    throw new UserError(
      `This team's process has no kind '${KIND}'. With the profile compact or scrum, 'botminter upgrade' adds it. Otherwise add it to process.yml.`,
    );
  }
  chooseProject(session, project, 'Which project is the question about?');
  const title = truncate(oneLine(body), TITLE_CHARS);
  const issue = { kind: KIND, title, body: title === body ? '' : body, project };
  checkNewIssue(issue);
  return issue;
}
