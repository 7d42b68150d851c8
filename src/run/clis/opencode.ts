import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readAgentFile, writeAgentFile } from '../../support/agent-files.js';
import { messageOf, UserError } from '../../support/errors.js';
import { gatewayAddresses } from '../sandbox/providers.js';
import {
  type CliStart,
  flagValue,
  type Launch,
  resumable,
  toolNames,
  unlessGiven,
} from './launch.js';
import { byName } from './mcp.js';
import { mergeSettings, parseSettings, type Settings } from './settings.js';

// One permission covers both of its ways to write.
const TOOLS = {
  ...{ Bash: 'bash', Read: 'read', Write: 'edit', Edit: 'edit', Glob: 'glob', Grep: 'grep' },
  ...{ WebFetch: 'webfetch', WebSearch: 'websearch', Task: 'task', Skill: 'skill' },
};

const CONFIG_FILES = ['opencode.json', 'opencode.jsonc'];
const ADDED_SCHEMA = /(?<=^\s*\{)\s*"\$schema": "https:\/\/opencode\.ai\/config\.json",?/;

export async function launch(start: CliStart): Promise<Launch> {
  const { args, env, cwd, folder } = start;
  const mcp = byName(start.servers, (config) =>
    config.type === 'stdio'
      ? { type: 'local', command: [config.command, ...config.args] }
      : { type: 'remote', url: config.url, headers: config.headers },
  );
  const denied = ['todowrite', ...toolNames(start.disallowedTools, TOOLS)];
  const permission = Object.fromEntries(denied.map((tool) => [tool, 'deny']));
  const given = givenSettings(start);
  const routed = gatewayAddresses(env).map(([name, baseURL]) => ({
    provider: { [name]: { options: { baseURL } } },
  }));
  const own = (names: string[]): string | undefined =>
    cwd === folder ? undefined : names.map((name) => join(folder, name)).find(existsSync);
  const restore = await keepConfigFiles(folder, cwd);
  let restored: Promise<void> | undefined;
  // Without a title it pays for one, and only its log tells that it is retrying.
  const flags = [
    '--auto',
    '--format=json',
    '--title=botminter',
    '--print-logs',
    '--log-level=ERROR',
  ];
  const model = flagValue(args, '-m', '--model') ?? given.model;
  const all = ['run', ...unlessGiven(args, ...flags), ...args];
  const session = resumable('sessionID', (id) => ({ args: [...all, `--session=${id}`] }));
  return {
    args: all,
    resume: (words) => {
      restored = undefined;
      return session.resume(words);
    },
    env: {
      OPENCODE_CONFIG: own(CONFIG_FILES),
      OPENCODE_CONFIG_DIR: own(['.opencode']),
      ...env,
      OPENCODE_CONFIG_CONTENT: JSON.stringify(
        mergeSettings({ mcp }, given, ...routed, { permission }),
      ),
    },
    model: typeof model === 'string' ? model : undefined,
    // By its first event it has read them, and the agent has yet to commit.
    onLine: (line) => {
      session.onLine(line);
      if (line.startsWith('{')) restored ??= restore();
    },
    finish: async () => {
      await restored;
      await restore();
      return [];
    },
  };
}

function givenSettings({ env }: CliStart): Settings {
  try {
    return parseSettings(env.OPENCODE_CONFIG_CONTENT ?? '');
  } catch (error) {
    throw new UserError(`OPENCODE_CONFIG_CONTENT is no JSON: ${messageOf(error)}`);
  }
}

/** opencode adds `$schema` to each config file that it reads. The result takes that out again. */
async function keepConfigFiles(folder: string, cwd: string): Promise<() => Promise<void>> {
  const read = async (path: string): Promise<string | undefined> =>
    (await readAgentFile(folder, path).catch(() => undefined))?.toString();
  const originals = new Map<string, string>();
  for (const dir of [folder, cwd].flatMap((each) => [each, join(each, '.opencode')])) {
    for (const path of CONFIG_FILES.map((name) => join(dir, name))) {
      const text = await read(path);
      if (text !== undefined && !text.includes('"$schema"')) originals.set(path, text);
    }
  }
  const squeezed = (text: string): string => text.replace(ADDED_SCHEMA, '').replace(/\s/g, '');
  return async () => {
    for (const [path, original] of originals) {
      const text = await read(path);
      const isTouched = text !== undefined && ADDED_SCHEMA.test(text);
      if (!isTouched || squeezed(text) !== squeezed(original)) continue;
      await writeAgentFile(folder, path, original).catch(() => undefined);
    }
  };
}
