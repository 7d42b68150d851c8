import { commentChange } from '../process/step.js';
import { onUserError } from '../support/errors.js';
import { shortHash } from '../support/hash.js';
import { maskOf } from '../support/mask.js';
import type { MemberSetup } from '../workspace/setup.js';

/** Says once what no step does, such as where work is kept. It needs no claim, moves nothing, and only warns. */
export async function tellIssue(
  { ctx, board }: Pick<MemberSetup, 'ctx' | 'board'>,
  issue: number,
  text: string,
): Promise<void> {
  const body = maskOf(ctx.env).text(text);
  await board
    .apply(commentChange(issue, `${issue}-kept-${shortHash(body)}`, body))
    .catch(
      onUserError(({ message }) =>
        ctx.report.warn(`#${issue} cannot be told this: ${body} ${message}`),
      ),
    );
}
