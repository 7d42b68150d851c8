import { dirname, resolve } from 'node:path';
import { isNode, parseDocument } from 'yaml';
import type { LoopConfig } from '../loop/config/schema.js';
import { loadLoopConfig, parseLoopConfig } from '../loop/config/load.js';
import type { Context } from '../support/context.js';
import { readText } from '../support/files.js';
import type { Scenario, ScenarioFile } from './scenario.js';
import type { ScriptedAgent } from './scripted-agent.js';

const DEFAULT_OBJECTIVE = 'Carry out the rehearsal.';

/** The config that a scenario holds or names, with its objective filled in. */
export async function scenarioConfig(
  ctx: Context,
  scenario: Scenario,
  { file, text }: ScenarioFile,
): Promise<LoopConfig> {
  const path = typeof scenario.config === 'string' && resolve(dirname(file), scenario.config);
  const { config, warnings } = await (path
    ? loadLoopConfig(ctx, path)
    : parseLoopConfig(ctx, scenario.config ? configInPlace(text) : '{}', file));
  for (const warning of warnings) ctx.report.warn(warning);
  const { prompt, prompt_file } = config.event_loop;
  const objective =
    scenario.prompt ??
    prompt ??
    scenario.files[prompt_file] ??
    (path ? await readText(resolve(dirname(path), prompt_file)) : undefined);
  return {
    ...config,
    event_loop: { ...config.event_loop, prompt: objective ?? DEFAULT_OBJECTIVE },
  };
}

/** Puts the scripted agent in place of every backend, so that a rehearsal can never call a model. */
export function playedBy(agent: ScriptedAgent, config: LoopConfig): LoopConfig {
  const hats = Object.entries(config.hats).map(
    ([id, hat]) =>
      [id, { ...hat, backend: undefined, backend_args: undefined, escalate: undefined }] as const,
  );
  return { ...config, cli: agent.cli, hats: Object.fromEntries(hats) };
}

/** The value of `config` with all before it blanked, so that an error gets its place in the file. */
function configInPlace(text: string): string {
  const node = parseDocument(text).get('config', true);
  const [start = 0, end = 0] = (isNode(node) ? node.range : undefined) ?? [];
  return text.slice(0, start).replace(/[^\n]/g, ' ') + text.slice(start, end);
}
