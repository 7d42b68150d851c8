import { parse, stringify } from 'yaml';
import { teamOnBoard } from './board.js';

// An agent in plain sh, so that a step starts no Node. `agent-plan.sh` may do otherwise, and exit.
const AGENT = `
here=\${0%/*}
prompt=$(cat)
issue=\${prompt#*Work on issue #}
issue=\${issue%%,*}
emit() { echo "{\\"topic\\":\\"outcome.$1\\"}" >>"$RALPH_EVENTS_FILE"; }
report() { printf '%b' "$1" >.ralph/report.md; }
echo "$issue $BOTMINTER_HAT $BOTMINTER_MEMBER" >>"$here/agent-calls"
. "$here/agent-plan.sh"
case $BOTMINTER_HAT in
  *reviewer | *verifier) emit approved ;;
  dev_implementer) [ ! -d code/app ] || echo "$issue" >"code/app/story-$issue.txt"; emit done ;;
  *) emit done ;;
esac
`;

/**
 * A compact team on a bare remote whose members run a scripted agent. Options:
 * - board: one of BOARDS; members: their names; process: the text of another process.yml
 * - project: adds to the config of a project `app` in app.git; config: more of botminter.yml,
 *   or a function that makes it of what `teamOnBoard` returns; modules: as there
 * - cli: another agent than the scripted one; memberYml, loop: more of each member.yml, ralph.yml
 * Returns what `teamOnBoard` does, and `plan(sh)`, `calls()`, `launch(member, ...flags)`, `once()`.
 */
export async function workingTeam(box, options = {}) {
  const { board = 'files', members = ['dev-1'], process, project, config, memberYml } = options;
  const { cli = scriptedCli(box), modules, loop } = options;
  const made = await teamOnBoard(box, board, {
    remote: 'home.git',
    modules,
    members: members.map((name) => ({ role: 'generalist', name })),
  });
  if (project) {
    box.git('.', 'init', '-qb', 'main', 'app');
    box.commit('app', { 'README.md': 'An app\n' });
    box.git('.', 'clone', '-q', '--bare', 'app', 'app.git');
  }
  const edited = (path, edit) => [path, stringify(edit(parse(box.read(`team/${path}`))))];
  const projects = project
    ? { app: { url: box.path('app.git'), probe_seconds: 0, ...project } }
    : {};
  const files = [
    edited('botminter.yml', (old) => ({
      ...old,
      projects,
      ...(typeof config === 'function' ? config(made) : config),
    })),
    ...members.map((name) =>
      edited(`team/${name}/ralph.yml`, (old) => ({
        ...old,
        ...loop,
        cli,
        event_loop: { ...old.event_loop, cooldown_delay_seconds: 1 },
      })),
    ),
    ...members.map((name) =>
      edited(`team/${name}/member.yml`, (old) => ({ ...old, ...memberYml })),
    ),
    ...(process ? [['process.yml', process]] : []),
  ];
  box.commit('team', Object.fromEntries(files));
  box.git('team', 'push', '-q');

  const launch = (member, ...flags) => box.start(['launch', member, ...flags], { cwd: 'team' });
  return {
    ...made,
    launch,
    once: (member = members[0]) => box.ok(['launch', member, '--once'], { cwd: 'team' }),
    plan: (script) => box.write('agent-plan.sh', script),
    /** One `<issue> <hat> <member>` for each start of the agent. */
    calls: () => box.read('agent-calls').split('\n').filter(Boolean),
  };
}

export function scriptedCli(box) {
  for (const file of ['agent-plan.sh', 'agent-calls']) box.write(file, '');
  const args = [box.write('agent.sh', AGENT)];
  return { backend: 'custom', command: '/bin/sh', args, prompt_mode: 'stdin' };
}
