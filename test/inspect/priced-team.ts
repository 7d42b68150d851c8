import { workingTeam } from '../helpers/working-team.js';
import { SHORT_PROCESS } from '../job/short-process.js';

// Prints what Claude Code would. `agent-plan.sh` does the work, and may set `cost` and `outcome`.
const CLAUDE = `#!/bin/sh
here=\${0%/bin/*}; cost=0.25; outcome=done
case $1 in --version | --help) echo 2.1.358; exit ;; esac
prompt=$(cat)
say() { printf '{"type":"assistant","message":{"model":"claude-opus-4-5","usage":{"input_tokens":9,"output_tokens":4},"content":[{"type":"text","text":"%s"}]}}\\n' "$1"; }
say 'I will look round first.'
echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"ls -l"}}]}}'
echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"README.md"}]}}'
. "$here/agent-plan.sh"
echo "{\\"topic\\":\\"outcome.$outcome\\"}" >>"$RALPH_EVENTS_FILE"
echo "{\\"type\\":\\"result\\",\\"subtype\\":\\"success\\",\\"result\\":\\"Done.\\",\\"total_cost_usd\\":$cost}"
`;

/** A `workingTeam` with a project, the short process, and an agent that has a transcript and a cost. */
export function pricedTeam(box, options = {}) {
  box.write('bin/claude', CLAUDE, 0o755);
  box.write('agent-plan.sh', '');
  Object.assign(box.env, {
    PATH: `${box.path('bin')}:${box.env.PATH}`,
    ANTHROPIC_API_KEY: 'dummy-key',
  });
  const cli = { backend: 'claude' };
  return workingTeam(box, { cli, process: SHORT_PROCESS, project: {}, ...options });
}
