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
  const { repo = 'team', profile = 'rh-scrum', project, board, files, remote } = options;
  const roles = options.members ?? (profile === 'rh-scrum' ? ['human-assistant'] : []);
  const members = roles.map((role) => (typeof role === 'string' ? { role, name: role } : role));
  await initTeam(options.pinned === false ? withoutBundle(box.context()) : box.context(), {
    repo,
    profile,
    project,
    board,
    // Or a test would depend on whether this machine has bubblewrap.
    sandbox: options.sandbox ?? 'off',
  });
  const ctx = box.context({ cwd: repo });
  for (const member of members) await addMember(ctx, await openTeam(ctx), member);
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

/** A Context whose botminter has the skeletons and nothing else. */
export function withoutBundle(ctx) {
  return { ...ctx, tool: { ...ctx.tool, root: `${ctx.cwd}/no-bundle` } };
}
