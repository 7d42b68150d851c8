import { isAsExpected } from '../../board/change.js';
import type { ScannerSetup } from '../scanner.js';
import type { Outcome } from './claim-record.js';
import { publish } from './team-files.js';

/**
 * Puts an outcome on the board, however often that was begun before. False if a person has moved,
 * edited or closed the issue since: then they win. Only the holder of the issue's claim calls this.
 */
export async function applyOutcome(
  { board, clone, human }: ScannerSetup,
  { change, files = {}, notice }: Outcome,
): Promise<boolean> {
  if (Object.keys(files).length > 0) {
    // The files go first, so that whoever sees the new status finds them.
    const issue = await board.issue(change.issue);
    if (issue && isAsExpected(issue, change)) await publish(clone, change.issue, files);
  }
  if ((await board.apply(change)) === 'superseded') return false;
  if (notice !== undefined) await human.tell(notice);
  return true;
}
