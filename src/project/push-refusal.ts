import type { Git } from '../support/git/git.js';
import { tellsOfOutage } from '../support/git/outage.js';
import type { GitResult } from '../support/git/spawn.js';

/** What a server says when it could not move a branch, whatever the commit: after a race, or for good. */
const CANNOT_MOVE =
  /cannot lock ref|failed to (update|lock)|incorrect old value|already exists|conflict|unpacker error|unable to migrate|Internal Server Error|commit_refs/;

/** Rules about who pushes, how, or to where. They win, as servers put several kinds in one message. */
const NOT_THE_CONTENT =
  /\b(un)?sign(ed|ing|atures?)\b|\bgpg\b|permission|\bscope\b|quota|protected|read.only|repository (has|is) (exceeded|over)/i;

/** What servers say of a commit's files or message. */
const THE_CONTENT =
  /too (big|large|long)|large files?|file ?size|\bsecrets?\b|file ?(path|name|extension)|commit message/i;

/** Whether other commits would get past a server that has refused a push in these words. If in doubt, no. */
export function hatCanFix(refusal: string): boolean {
  return THE_CONTENT.test(refusal) && !NOT_THE_CONTENT.test(refusal);
}

interface PushRefusal {
  /** `behind`: git itself saw that the branch has moved on. `rule`: the server turns this commit down. */
  cause: 'behind' | 'cannot-move' | 'outage' | 'rule';
  /** It has no full stop. */
  reason: string;
}

/** Of a failed `push --porcelain`. Undefined if it did not get as far as the branch. */
export function readRefusal(git: Git, result: GitResult): PushRefusal | undefined {
  const [, who, why = ''] = /^!\t\S+\t\[(remote )?rejected\] (.*)$/m.exec(result.stdout) ?? [];
  if (why === '') return undefined;
  if (!who) return { cause: 'behind', reason: why };
  const said = result.stderr.split('\n').filter((line) => line.startsWith('remote:'));
  const stderr = [why, ...said.map((line) => line.slice('remote:'.length))].join('\n');
  const reason = git.explain({ ...result, stderr }, { isRemote: true }).replace(/[.! ]+$/, '');
  if (CANNOT_MOVE.test(why)) return { cause: 'cannot-move', reason };
  return { cause: tellsOfOutage(why) ? 'outage' : 'rule', reason };
}
