import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { type AgentEvent, count, lessCached } from '../readers/event.js';
import { type CliStart, flagValue, type Launch, toolNames, unlessGiven } from './launch.js';
import { byName } from './mcp.js';
import { readSettings, writeSettings } from './settings.js';

const TOOLS = {
  ...{ Bash: 'bash', Read: 'view', Write: 'create', Edit: 'edit', Glob: 'glob', Grep: 'grep' },
  ...{ WebFetch: 'web_fetch', WebSearch: 'web_search', Task: 'task', Skill: 'skill' },
};

const USAGE_FILE = 'usage.json';

const usageSchema = z.object({
  inputTokens: count,
  outputTokens: count,
  cacheReadTokens: count,
  cacheWriteTokens: count,
});

const metricsSchema = z.record(z.string(), z.object({ usage: usageSchema })).catch({});

export async function launch(start: CliStart): Promise<Launch> {
  const { args, cwd, folder, scratch, servers } = start;
  const added = servers.filter(({ isAtStart }) => !isAtStart);
  const mcpServers = byName(added, (config) => ({ ...config, tools: ['*'] }));
  const mcpFile = added.length > 0 && (await writeSettings(scratch, 'mcp.json', { mcpServers }));
  const usageFile = `--usage-output-file=${join(scratch, USAGE_FILE)}`;
  const all = [
    ...unlessGiven(args, '--allow-all', '--trust-folder', '--output-format=json', usageFile),
    ...(cwd === folder ? [] : [`--add-dir=${folder}`]),
    ...(mcpFile ? [`--additional-mcp-config=@${mcpFile}`] : []),
    ...toolNames(start.disallowedTools, TOOLS).map((tool) => `--excluded-tools=${tool}`),
    ...args,
  ];
  // It tells its session's id only at its end, and --session-id cannot go with --trust-folder.
  const hasOwn =
    flagValue(args, '--name', '-n', '--session-id', '--resume', '-r', '--continue') !== undefined;
  const id = start.mayResume && !hasOwn ? `botminter-${randomUUID()}` : undefined;
  return {
    args: id ? [`--name=${id}`, ...all] : all,
    resume: () =>
      id
        ? {
            args: [`--resume=${id}`, ...all.filter((arg) => arg !== '--trust-folder')],
            isCumulative: true,
          }
        : undefined,
    finish: () => readUsage(start),
  };
}

async function readUsage({ report, scratch }: CliStart): Promise<AgentEvent[]> {
  const { modelMetrics } = await readSettings(report, scratch, USAGE_FILE);
  const uses = Object.entries(metricsSchema.parse(modelMetrics)).map(([model, { usage }]) => ({
    model,
    tokens: lessCached({
      input: usage.inputTokens,
      output: usage.outputTokens,
      cacheRead: usage.cacheReadTokens,
      cacheWrite: usage.cacheWriteTokens,
    }),
  }));
  return [{ kind: 'usage', uses }];
}
