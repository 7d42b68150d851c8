import { Command, CommanderError } from 'commander';
import { runLoggedIn } from '../hosts/git-login.js';
import { type Clock, systemClock } from '../support/clock.js';
import { describeFailure, UsageError } from '../support/errors.js';
import { installationAt, VERSION } from '../support/installation.js';
import { maskedJson, maskOf } from '../support/mask.js';
import { registerAgentTools } from './commands/agent-tools.js';
import { registerReports } from './commands/reports.js';
import { registerBoard } from './commands/board.js';
import { registerBot } from './commands/bot.js';
import { registerConsole } from './commands/console.js';
import { registerEval } from './commands/eval.js';
import { registerInspect } from './commands/inspect.js';
import { registerLaunch } from './commands/launch.js';
import { registerLessons } from './commands/lessons.js';
import { registerLog } from './commands/log.js';
import { registerMake } from './commands/make.js';
import { registerRehearse } from './commands/rehearse.js';
import { registerRun } from './commands/run.js';
import { registerValidate } from './commands/validate.js';
import type { Cli } from './cli.js';
import { openTerminal } from './terminal.js';
import { withUsageHint } from './usage-hint.js';

const EXIT_REFUSED = 1;
const EXIT_USAGE = 2;

// Each command imports its work only when it runs, which keeps start-up short.
const GROUPS: Record<string, ((program: Command, cli: Cli) => void)[]> = {
  'Make a team:': [registerMake],
  'Run it:': [
    registerLaunch,
    registerReports,
    registerConsole,
    registerLog,
    registerBoard,
    registerLessons,
  ],
  'Check it:': [registerInspect, registerValidate, registerRehearse, registerEval],
  'The hat loop:': [registerRun, registerAgentTools, registerBot],
};

export async function main(dist: string, clock: Clock = systemClock): Promise<void> {
  const terminal = openTerminal(process.env);
  try {
    const tool = installationAt(dist);
    const [cwd, env] = [process.cwd(), process.env];
    const cli: Cli = {
      ctx: { cwd, env, clock, report: terminal, tool, runLoggedIn, servers: new Map() },
      print: (text) => terminal.info(text),
      printMasked: (text) => terminal.masked(text),
      aside: (text) => terminal.aside(text),
      printJson: (value) => terminal.info(maskedJson(value, maskOf(env).text, 2)),
      show: ({ json }, result, text) => (json ? cli.printJson(result) : cli.print(text)),
    };
    await programFor(cli).parseAsync(process.argv);
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : EXIT_USAGE;
      return;
    }
    terminal.error(describeFailure(error));
    process.exitCode = error instanceof UsageError ? EXIT_USAGE : EXIT_REFUSED;
  }
}

export function programFor(cli: Cli): Command {
  const program: Command = new Command('botminter')
    .description('Mint a team of coding agents as a git repo, and keep it working.')
    .version(VERSION)
    .helpCommand(false)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: (text, write) => write(withUsageHint(program, text)) })
    .exitOverride();
  for (const [heading, registers] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const register of registers) register(program, cli);
  }
  return program;
}
