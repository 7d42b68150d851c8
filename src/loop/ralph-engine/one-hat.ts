import { randomUUID } from 'node:crypto';
import type { Context } from '../../support/context.js';
import type { LoopConfig } from '../config/schema.js';
import type { PreparedHat } from '../hat-spec.js';
import { deriveBackend, writeDerivedConfig } from './derived-config.js';
import { ralphArguments, requireRalph } from './ralph-process.js';

const START = 'job.start';
const OFF = { enabled: false };

/** The same hat, worn in a single iteration of ralph-orchestrator. The prompt holds all it needs. */
export async function throughRalph(
  ctx: Context,
  config: LoopConfig,
  spec: PreparedHat,
): Promise<PreparedHat> {
  const { hat: id, cwd, backend } = spec;
  const hat = config.hats[id];
  const event_loop = {
    prompt: "Do what the active hat's instructions say.",
    starting_event: START,
    max_iterations: 1,
    // Completion would make ralph commit.
    completion_promise: `NEVER_${randomUUID()}`,
  };
  await writeDerivedConfig(cwd, {
    event_loop,
    cli: { ...config.cli, env: undefined },
    adapters: config.adapters,
    agent_priority: config.agent_priority,
    core: { guardrails: [], scratchpad: OFF },
    ...{ memories: OFF, tasks: OFF, skills: OFF, features: { parallel: false } },
    hats: {
      [id]: {
        name: hat?.name ?? id,
        description: hat?.description || id,
        triggers: [START],
        instructions: spec.prompt,
        backend: hat?.backend && deriveBackend(hat.backend),
        backend_args: hat?.backend_args,
        disallowed_tools: hat?.disallowed_tools,
      },
    },
  });
  const args = ralphArguments({ ...config.event_loop, ...event_loop });
  const command = await requireRalph(ctx);
  return { ...spec, backend: { ...backend, command, args, stream: 'ralph' } };
}
