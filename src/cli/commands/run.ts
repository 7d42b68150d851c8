import { type Command, InvalidArgumentError, Option } from 'commander';
import { UsageError } from '../../support/errors.js';
import { plural } from '../../support/text.js';
import type { Door } from '../door.js';
import { personInput } from '../person.js';
import { untilSignalled } from '../signals.js';

interface RunFlags {
  config?: string;
  prompt?: string;
  promptFile?: string;
  backend?: string;
  maxIterations?: number;
  completionPromise?: string;
  continue?: boolean;
  dryRun?: boolean;
}

export function registerRun(program: Command, door: Door): void {
  program
    .command('run')
    .description('Run the hats of a ralph.yml in this folder until the objective is met.')
    .usage('[options] [-- backend arguments]')
    .argument('[arguments...]', "after --, more arguments for the loop's backend")
    .option('-c, --config <file>', 'the config (default: ralph.yml)')
    .addOption(new Option('-p, --prompt <text>', 'the objective').conflicts('promptFile'))
    .option('-P, --prompt-file <file>', 'the file with the objective (default: PROMPT.md)')
    .option('-b, --backend <name>', 'the backend, in place of cli.backend')
    .option('--max-iterations <n>', 'the most agents to start', wholeNumber)
    .option('--completion-promise <text>', 'what Ralph says when all is done')
    .option('--continue', 'go on with the last run, from its pending events')
    .option('--dry-run', 'check the config and show what would run')
    // ralph's ways to ask for a headless run, which is the only kind here.
    .addOption(new Option('-a, --autonomous').hideHelp())
    .addOption(new Option('--no-tui').hideHelp())
    .action((backendArgs: string[], flags: RunFlags) => run(door, backendArgs, flags));
}

async function run({ ctx, print }: Door, backendArgs: string[], flags: RunFlags): Promise<void> {
  if (backendArgs.length > 0 && !process.argv.includes('--')) {
    throw new UsageError('Pass the objective with -p, and arguments for the backend after --.');
  }
  if (flags.completionPromise?.trim() === '') {
    throw new UsageError('--completion-promise is blank. Give it a word, such as LOOP_COMPLETE.');
  }
  const { describeRun, runObjective } = await import('../../loop/run-objective.js');
  const request = {
    ...flags,
    configFile: flags.config,
    backendArgs,
    resume: flags.continue ?? false,
  };
  if (flags.dryRun) {
    print((await describeRun(ctx, request)).join('\n'));
    return;
  }
  const input = personInput();
  const result = await untilSignalled((signal) => runObjective(ctx, request, { signal, input }));
  const { reason, message, iterations, costUsd, exitCode } = result;
  const cost = costUsd > 0 ? ` and $${costUsd.toFixed(2)}` : '';
  const summary = `The loop ended (${reason}) after ${plural(iterations, 'iteration')}${cost}. ${message}`;
  if (exitCode === 0 || reason === 'interrupted' || reason === 'stopped') print(summary);
  else ctx.report.warn(summary);
  process.exitCode = exitCode;
}

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Write a whole number, such as 20.');
  return Number(text);
}
