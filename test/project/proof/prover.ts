import { OwnFolder } from '../../../src/job/own-folder.js';
import { FolderTrials } from '../../../src/job/folder-trials.js';
import { Codebase } from '../../../src/project/codebase.js';
import { HomeClone } from '../../../src/support/git/home-clone.js';
import { parseTeamConfig } from '../../../src/team/team-config.js';

/** A member's proofs of the repo `app` in the box, as its job makes them, but with no board. */
export async function prover(box, config, { member = 'dev-1', env } = {}) {
  const ctx = box.context({ env });
  if (!box.exists('home.git')) box.git('.', 'init', '-q', '--bare', '--template=', 'home.git');
  box.write(`${member}/.keep`, '');
  box.git('.', 'init', '-q', '--template=', `${member}-home`);
  const home = { url: box.path('home.git'), branch: 'main', isRemote: true };
  const clone = await HomeClone.open(ctx, { dir: box.path(`${member}-home`), home });
  const workspace = box.path(member);

  const app = { url: box.path('app'), ...config };
  const teamConfig = parseTeamConfig(
    JSON.stringify({ format: 2, profile: 'compact', projects: { app } }),
  );
  const setup = {
    ctx,
    clone,
    teamConfig,
    member,
    workspaceDir: workspace,
    config: { cli: { env } },
  };
  const code = new Codebase(setup, { name: 'app', ...teamConfig.projects.app });
  const folder = new OwnFolder(ctx, { workspace: { dir: workspace }, clone }, 1);
  const tipOf = (branch, name) => ({ branch, commit: box.git('app', 'rev-parse', name) });

  /** By default, of the last commit. `reviewed` is what a person has seen of it. */
  const facts = async ({ commit = 'HEAD', base = `${commit}^`, reviewed } = {}) => {
    const [start, main] = [tipOf('work', commit), tipOf('main', base)];
    await code.repo.fetch(start, main);
    const since = { fork: main.commit, reviewed: reviewed && tipOf('', reviewed).commit };
    return {
      from: { start, base: main, main },
      ...(await code.proofs.factsOf(start.commit, since)),
    };
  };
  const trialsOf = (from, signal = new AbortController().signal) =>
    new FolderTrials(folder, code, from, { workspace, signal });
  const prove = async (change, signal = new AbortController().signal) => {
    const { from, due } = await facts(change);
    const trials = trialsOf(from, signal);
    for (const task of due) await code.proofs.prove(from.start.commit, task, trials, signal);
    return facts(change);
  };
  return { code, folder, facts, trialsOf, prove };
}
