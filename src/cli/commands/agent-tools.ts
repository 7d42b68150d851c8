import type { Command } from 'commander';
import type { Emission } from '../../loop/tools/emit.js';
import type { Door } from '../door.js';

export function registerAgentTools(program: Command, door: Door): void {
  registerEmit(program, door);
}

function registerEmit(program: Command, { ctx, print }: Door): void {
  program
    .command('emit')
    .description('Publish an event to the running loop')
    .argument('<topic>', 'such as build.done')
    .argument('[payload]', 'what the next hat should know')
    .option('-j, --json', 'the payload is JSON')
    .option('--ts <time>', 'the time of the event, if not now')
    .option('--file <path>', 'the events file, if no run names one')
    .action(async (topic: string, payload: string | undefined, options: Partial<Emission>) => {
      const { emitEvent } = await import('../../loop/tools/emit.js');
      print(emitEvent(ctx, { ...options, topic, payload }));
    });
}
