import { mkdir, readdir, realpath, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { unlessMissing } from '../../support/files.js';
import { type CliStart, type Launch, resumable, toolNames, unlessGiven } from './launch.js';
import { byName } from './mcp.js';
import { mergeSettings, readSettings, type Settings, writeSettings } from './settings.js';

const TOOLS = {
  ...{ Bash: 'run_shell_command', Read: 'read_file', Write: 'write_file', Edit: 'replace' },
  ...{ Glob: 'glob', Grep: 'grep_search', WebFetch: 'web_fetch', WebSearch: 'google_web_search' },
  ...{ Task: 'invoke_agent', Skill: 'activate_skill' },
};

/** Gemini rewrites each `@word` of a prompt and attaches files for it, but not after a command. */
const COMMAND = 'botminter';

const SETTINGS_FILE = 'settings.json';

export async function launch(start: CliStart): Promise<Launch> {
  const { args, env, prompt, cwd, folder, scratch } = start;
  const home = env.GEMINI_CLI_HOME || env.HOME || '/';
  await layOutHome(home, scratch, await settingsFor(start, home));
  const all = [
    ...unlessGiven(args, '--yolo', '--output-format=stream-json'),
    ...(cwd === folder ? [] : [`--include-directories=${folder}`]),
    ...args,
  ];
  // A resumed session lacks each message that was a command, so that is said again.
  let forgotten = asText(prompt) === prompt ? '' : `${prompt}\n`;
  return {
    args: all,
    env: { ...env, GEMINI_CLI_HOME: scratch },
    input: asText(prompt),
    ...resumable('session_id', (id, words) => {
      const text = forgotten + words;
      if (asText(text) !== text) forgotten = `${text}\n`;
      return { args: [...all, `--resume=${id}`], input: asText(text) };
    }),
  };
}

function asText(prompt: string): string {
  return prompt.includes('@') ? `/${COMMAND} \n${prompt}` : prompt;
}

async function settingsFor(start: CliStart, home: string): Promise<Settings> {
  const { report, env, cwd, folder, servers } = start;
  const usersFile = await unlessMissing(realpath(join(home, '.gemini', SETTINGS_FILE)));
  // With a base URL, it does not work out for itself that it has a key.
  const hasKey = env.GEMINI_API_KEY && env.GOOGLE_GEMINI_BASE_URL;
  const mcpServers = byName(servers, (config) => config);
  const exclude = toolNames(start.disallowedTools, TOOLS);
  return mergeSettings(
    hasKey ? { security: { auth: { selectedType: 'gemini-api-key' } } } : {},
    start.isConfined ? { privacy: { usageStatisticsEnabled: false } } : {},
    usersFile ? await readSettings(report, dirname(usersFile), basename(usersFile)) : {},
    cwd === folder ? {} : await readSettings(report, folder, `.gemini/${SETTINGS_FILE}`),
    servers.length > 0 ? { mcpServers } : {},
    exclude.length > 0 ? { tools: { exclude } } : {},
  );
}

/**
 * Gemini takes settings only from a home or the checkout, so it gets a home for this run. That has
 * links to the user's login and all else.
 */
async function layOutHome(home: string, scratch: string, settings: Settings): Promise<void> {
  const dir = join(scratch, '.gemini');
  await mkdir(join(dir, 'commands'), { recursive: true });
  await writeFile(join(dir, 'commands', `${COMMAND}.toml`), 'prompt = ""\n');
  await writeSettings(dir, SETTINGS_FILE, settings);
  const names = (await unlessMissing(readdir(join(home, '.gemini')))) ?? [];
  const linked = names.filter((name) => ![SETTINGS_FILE, 'commands'].includes(name));
  for (const path of ['.agents', '.env', ...linked.map((name) => join('.gemini', name))]) {
    await symlink(join(home, path), join(scratch, path));
  }
}
