import { isAsExpected } from '../board/change.js';
import type { MemberSetup } from '../workspace/setup.js';
import type { Outcome } from './claim-record.js';
import { authorOf } from '../project/author.js';
import { publish } from './publish.js';

/**
 * Puts an outcome on the board, however often that was begun before. False if a person has moved,
 * edited or closed the issue since, or edited the same lines of a document: then they win.
 * Only the holder of the issue's claim calls this.
 */
export async function applyOutcome(
  setup: MemberSetup,
  { change, files = {}, base, notice }: Outcome,
): Promise<boolean> {
  const { ctx, board, clone, human } = setup;
  if (Object.keys(files).length > 0) {
    // The files go first, so that whoever sees the new status finds them.
    const issue = await board.issue(change.issue);
    const isDue = issue && isAsExpected(issue, change);
    if (isDue && !(await publish(clone, change.issue, files, base, authorOf(setup)))) {
      const paths = Object.keys(files).join(', ');
      ctx.report.warn(`#${change.issue}: an edit to ${paths} conflicts with the hat's, and stays.`);
      return false;
    }
  }
  if ((await board.apply(change)) === 'superseded') return false;
  if (notice !== undefined) await human.tell(notice);
  return true;
}
