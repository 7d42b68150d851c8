import { agentEnvironment } from '../../agents/environment.js';
import { runWatched } from '../../agents/watched-run.js';
import { redactor } from '../../support/secrets.js';
import type { ScannerSetup } from '../scanner.js';
import type { Codebase } from './codebase.js';

const CHECK_LIMIT_MS = 60 * 60_000;

/** Runs a project's checks outside a hat's turn. They run an agent's code, so they get no secret. */
export async function runProjectChecks(
  { ctx, signal }: ScannerSetup,
  code: Codebase,
): Promise<{ reason: string; output: string } | undefined> {
  const env = agentEnvironment(ctx.env, []);
  for (const { command, cwd } of code.checks) {
    const run = { command: 'sh', args: ['-c', command], cwd, env, signal };
    const { failure, tail } = await runWatched(ctx.report, { ...run, timeoutMs: CHECK_LIMIT_MS });
    if (failure) {
      return { reason: `\`${command}\` ${failure}`, output: redactor(ctx.env)(tail.join('\n')) };
    }
  }
  return undefined;
}
