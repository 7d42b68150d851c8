import { checkComment } from '../board/limits.js';
import { kindOf } from '../process/process.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { own } from '../support/own.js';
import { oneLine, truncate } from '../support/text.js';
import { commentOnIssue, createIssue, openToWrite, requireIssue, type Signed } from './commands.js';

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
  const { process, config } = session;
  if (text?.trim() === '') throw new UserError('The question is empty. Say what you want to know.');
  if (!own(process?.kinds ?? {}, KIND)) {
    throw new UserError(
      `This team's process has no kind '${KIND}'. For the profiles compact and scrum, 'botminter upgrade' adds it; for your own, see docs/ask.md.`,
    );
  }
  if (number !== undefined) {
    const issue = await requireIssue(session, number);
    if (process && kindOf(process, issue) !== KIND) {
      throw new UserError(
        `#${number} is no question. To comment on it, use 'botminter board comment'.`,
      );
    }
    if (text === undefined) return number;
    if (issue.state === 'closed') {
      throw new UserError(`#${number} has ended. Ask anew, and name #${number} in the question.`);
    }
    await commentOnIssue(ctx, number, { text, person });
    return number;
  }
  const body = (text ?? '').trim();
  checkComment(body);
  const projects = Object.keys(config.projects);
  if (project === undefined && projects.length > 1) {
    throw new UserError(`Say which project it is about, with --project: ${projects.join(', ')}.`);
  }
  const title = truncate(oneLine(body), TITLE_CHARS);
  return createIssue(ctx, { kind: KIND, title, body: title === body ? '' : body, project, person });
}
