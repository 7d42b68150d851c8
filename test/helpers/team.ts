import { execFileSync } from 'node:child_process';
import { ensureWorkspace } from '../../src/workspace/ensure.js';
import { initTeam } from '../../src/team/init.js';
import { addMember } from '../../src/team/members.js';
import { openTeam } from '../../src/team/team.js';

/**
 * Mints a team in a sandbox through the source, with no Node start. Options:
 * - repo, profile, project, board, sandbox: as for `init`
 * - members: roles, or { role, name }
 * - files: more files to commit, by path
 * - remote: the path of a bare repo to create, push to and make its origin
 * - pinned: false pins no bundle, which makes every clone of the team much cheaper
 * - workspaces: true makes each member's workspace
 * Returns the open Team and a Context whose cwd is in it.
 */
export async function mintTeam(box, options = {}) {
  const { repo = 'team', profile = 'rh-scrum', project, board, files, remote, pinned } = options;
  const roles = options.members ?? (profile === 'rh-scrum' ? ['human-assistant'] : []);
  const members = roles.map((role) => (typeof role === 'string' ? { role, name: role } : role));
  // Or a test would depend on whether this machine has bubblewrap.
  const { sandbox = 'off' } = options;
  const init = { repo, profile, project, board, sandbox };
  if (pinned === false) await mintOrCopy(box, init, members);
  else await mint(box, box.context(), init, members);
  const ctx = box.context({ cwd: repo });
  if (files) box.commit(repo, files);
  if (remote) {
    box.git('.', 'clone', '--quiet', '--bare', repo, remote);
    box.git(repo, 'remote', 'add', 'origin', box.path(remote));
    box.git(repo, 'fetch', '--quiet');
    box.git(repo, 'branch', '--quiet', '--set-upstream-to=origin/main');
  }
  const team = await openTeam(ctx);
  for (const { role, name } of options.workspaces ? members : []) {
    await ensureWorkspace(ctx, team, name ?? role);
  }
  return { ctx, team };
}

async function mint(box, initCtx, init, members) {
  await initTeam(initCtx, init);
  const ctx = box.context({ cwd: init.repo });
  for (const member of members) await addMember(ctx, await openTeam(ctx), member);
}

const archives = new Map();

/** A test file mints each unpinned team once. A copy costs a tenth of that. */
async function mintOrCopy(box, init, members) {
  const key = JSON.stringify([init, members, box.read('home/.gitconfig')]);
  const tar = (args, input?) => execFileSync('tar', args, { cwd: box.dir, input, maxBuffer: 1e8 });
  if (archives.has(key)) {
    tar(['-xf', '-'], archives.get(key));
    box.git(init.repo, 'update-index', '--refresh');
  } else {
    await mint(box, withoutBundle(box.context()), init, members);
    archives.set(key, tar(['-cf', '-', init.repo]));
  }
}

/** A Context whose botminter has the skeletons and nothing else. */
export function withoutBundle(ctx) {
  return { ...ctx, tool: { ...ctx.tool, root: `${ctx.cwd}/no-bundle` } };
}
