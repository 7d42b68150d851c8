import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { BACKENDS, type BackendTraits, isBackendName } from '../run/backend-table.js';
import { probeAgents } from '../loop/backends.js';
import { checkLoopConfig } from '../loop/config/load.js';
import type { Context, Environment } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { LOOP_CONFIG_FILE, PROCESS_FILE } from '../support/file-names.js';
import { exists, readText } from '../support/files.js';
import { memberDir, type Team } from '../team/team.js';
import { installWithNpm } from './install-tools.js';

/** Installs the agent CLIs that a member uses and the runner lacks. Returns an environment with them. */
export async function installAgents(
  ctx: Context,
  team: Team,
  member: string,
): Promise<Environment> {
  const prefix = join(ctx.env.RUNNER_TOOL_CACHE ?? tmpdir(), 'botminter-agents');
  const env: Environment = {
    ...ctx.env,
    PATH: [ctx.env.PATH, join(prefix, 'bin')].join(delimiter),
  };
  for (const { command, install, login } of await missingAgents({ ...ctx, env }, team, member)) {
    if (install === undefined) continue;
    if (!login || login.variables.some((name) => env[name])) {
      await installWithNpm(ctx, install.replace(/^.* /, ''), prefix);
    } else if (await exists(join(team.dir, PROCESS_FILE))) {
      // Without a process a member only watches the board, which takes no agent.
      throw new UserError(
        `'${member}' needs a credential for ${command}. Add the secret ${login.variables[0]}, and pass it in this step's 'env'.`,
      );
    }
  }
  return env;
}

/** None for a ralph.yml that is broken: the launch says what is wrong with it. */
async function missingAgents(ctx: Context, team: Team, member: string): Promise<BackendTraits[]> {
  const file = join(await memberDir(team, member), LOOP_CONFIG_FILE);
  const { config } = await checkLoopConfig(ctx, (await readText(file)) ?? '', file);
  const problems = config ? await probeAgents(ctx, config) : [];
  return problems.flatMap(({ kind, backend }) =>
    kind === 'cli' && isBackendName(backend) ? [BACKENDS[backend]] : [],
  );
}
