import { SCANNER } from '../process/step.js';
import { UserError } from '../support/errors.js';
import { shortHash } from '../support/hash.js';
import { maskOf } from '../support/mask.js';
import type { MemberSetup } from '../workspace/setup.js';

/** Says once where work is that no step names. It needs no claim, moves nothing, and only warns. */
export async function tellIssue(
  { ctx, board }: Pick<MemberSetup, 'ctx' | 'board'>,
  issue: number,
  text: string,
): Promise<void> {
  const body = maskOf(ctx.env).text(text);
  try {
    await board.apply({
      id: `${issue}-kept-${shortHash(body)}`,
      issue,
      expected: { contentHash: '' },
      isUnconditional: true,
      comments: [{ ...SCANNER, body, note: {} }],
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    ctx.report.warn(`#${issue} cannot be told this: ${body} ${error.message}`);
  }
}
