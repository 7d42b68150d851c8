import { execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { basename } from 'node:path';
import { gunzipSync } from 'node:zlib';
import which from 'which';
import { SHORT_PROCESS } from '../job/short-process.js';
import { ROOT } from './sandbox.js';
import { workingTeam } from './working-team.js';

const NOBODY = 65534;

/** Who starts the member. Only root can be somebody else. */
export const USERS = process.getuid() === 0 ? ['root', 'nobody'] : ['an ordinary user'];

/**
 * A team with a project and the short process, whose agent is a shell script that can start with
 * `emit done`. Besides the options of `workingTeam`, it takes `sandbox`, a `user` of USERS,
 * and the `programs` on PATH that this user needs.
 * `agent(sh)` sets the script, `run(...args)` is the CLI in the team's folder, and `records()` are
 * the member's run records, each with its `prompt` and `log`.
 */
export async function confinedTeam(
  box,
  { sandbox = 'required', user, config, programs = [], ...options } = {},
) {
  const agent = (script) =>
    box.write(
      'confined-agent.sh',
      `prompt=$(cat)\nemit() { echo "{\\"topic\\":\\"outcome.$1\\"}" >>"$RALPH_EVENTS_FILE"; }\n${script}\n`,
    );
  const team = await workingTeam(box, {
    cli: { backend: 'custom', command: '/bin/sh', args: [agent('')], prompt_mode: 'stdin' },
    process: SHORT_PROCESS,
    project: {},
    config: { sandbox, ...config },
    ...options,
  });
  const start =
    user === 'nobody' ? startAsNobody(box, programs) : (args, more) => box.start(args, more);
  const run = async (...args) => {
    const { code, stdout, stderr } = await start(args, { cwd: 'team' }).done;
    return { code, output: stdout + stderr };
  };
  const once = async () => {
    const { code, output } = await run('launch', 'dev-1', '--once');
    if (code !== 0) throw new Error(`launch: exit ${code}\n${output}`);
    return output;
  };
  return { ...team, agent, run, once, records: () => recordsIn(box.path('workspace-dev-1')) };
}

export function recordsIn(workspace) {
  const runs = `${workspace}/.ralph/runs`;
  const unpacked = (path) => (existsSync(path) ? gunzipSync(readFileSync(path)).toString() : '');
  // Of the runs that began in one second, the one that ended first comes first.
  const savedAt = (file) => statSync(`${runs}/${file}`).mtimeMs;
  return readdirSync(runs, { recursive: true })
    .filter((file) => file.endsWith('.json'))
    .sort((a, b) => savedAt(a) - savedAt(b))
    .map((file) => `${runs}/${file.slice(0, -'.json'.length)}`)
    .map((stem) => ({
      ...JSON.parse(readFileSync(`${stem}.json`, 'utf8')),
      prompt: unpacked(`${stem}.prompt.gz`),
      log: unpacked(`${stem}.log.gz`),
    }))
    .sort((a, b) => a.start.localeCompare(b.start));
}

/** Copies the programs into the box, since root's may lie where nobody else can read them. */
function startAsNobody(box, programs) {
  const bwrap = realpathSync(which.sync('bwrap'));
  const libraries = execFileSync('ldd', [bwrap], { encoding: 'utf8' }).match(/\/\S+\/libcap\S+/g);
  mkdirSync(box.path('tools/bin'), { recursive: true });
  for (const [folder, file] of [
    ['bin', bwrap],
    ['bin', process.execPath],
    ...programs.map((name) => ['bin', which.sync(name)]),
    ...(libraries ?? []).map((library) => ['lib', library]),
  ]) {
    cpSync(file, box.path('tools', folder, basename(file)), { dereference: true });
  }
  for (const path of ['dist', 'skeletons', 'package.json', 'test/helpers/short-lived.cjs']) {
    cpSync(`${ROOT}/${path}`, box.path('botminter', path), { recursive: true });
  }
  box.git('.', 'config', '--global', 'safe.directory', '*');
  const env = { PATH: `${box.path('tools/bin')}:${box.env.PATH}` };
  const ids = [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];
  const flags = ['--v8-pool-size=1', '-r', box.path('botminter/test/helpers/short-lived.cjs')];
  const cli = [box.path('tools/bin/node'), ...flags, box.path('botminter/dist/cli.js')];
  return (args, options) => {
    execFileSync('chown', ['-hR', `${NOBODY}:${NOBODY}`, box.dir]);
    return box.spawn('setpriv', [...ids, ...cli, ...args], { ...options, env });
  };
}
