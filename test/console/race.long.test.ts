import { expect, test } from '@jest/globals';
import { openRequest } from '../../src/history/requests.js';
import { requestId } from '../../src/history/step.js';
import { RemoteBoard } from '../../src/hosts/board/remote-board.js';
import { FileBoard } from '../../src/board/files/file-board.js';
import { Writer } from '../../src/hosts/github/board/writer.js';
import { replyToTeam } from '../../src/operator/reply.js';
import { reused } from '../helpers/checkpoint.js';
import { Sandbox } from '../helpers/sandbox.js';
import { pricedTeam } from '../inspect/priced-team.js';

const atGate = reused(async (board) => {
  const box = new Sandbox();
  const team = await pricedTeam(box, { board });
  team.plan('touch "$BOTMINTER_CODE/new"');
  await team.human.file({ kind: 'story', title: 'Greet' });
  await team.once();
  return { box, team };
});

// A reply is held up at the given call while the team really asks anew.
test.each([
  ['files', FileBoard, 'Nothing was sent'],
  ['labels', RemoteBoard, 'Nothing was sent'],
  ['labels', Writer, 'it counts for nothing'],
])(
  'on %s, an approval that a new request overtakes in %p passes nothing',
  async (board, Held, effect) => {
    const { box, team } = await atGate(board);
    const request = requestId(openRequest(await team.board.issue(1)));
    const { comment } = Held.prototype;
    Held.prototype.comment = async function (...args) {
      Held.prototype.comment = comment;
      await team.human.edit(1, { title: 'Greet twice' });
      await team.once();
      return comment.apply(this, args);
    };
    const env = team.github?.env(team.github.addToken('maintainer'));
    const reply = replyToTeam(box.context({ cwd: 'team', env }), 1, { type: 'approve', request });
    await expect(reply).rejects.toThrow(effect);
    await team.once();
    expect(await team.board.issue(1)).toMatchObject({ state: 'open', status: 'accept' });
  },
);
