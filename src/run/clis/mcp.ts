import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { shellQuote } from '../../support/shell.js';
import { oneLine } from '../../support/text.js';
import type { CliStart, McpServer } from './launch.js';
import { isSettings, readSettings } from './settings.js';

const MCP_FILE = '.mcp.json';
const MAX_SERVERS = 50;

const texts = z.record(z.string().regex(/^[\w-]+$/), z.coerce.string()).default({});

const serverSchema = z.union([
  z.object({
    command: z.string().min(1),
    args: z.array(z.coerce.string()).default([]),
    env: texts,
    cwd: z.string().default('.'),
  }),
  z.object({ url: z.string().min(1), type: z.string().optional(), headers: texts }),
]);

type Place = Pick<CliStart, 'report' | 'env' | 'cwd' | 'folder' | 'scratch'>;

/** The servers in the project's `.mcp.json` and in the member's, which wins. */
export async function mcpServers(place: Place): Promise<McpServer[]> {
  const { report, cwd, folder } = place;
  const servers = new Map<string, McpServer>();
  for (const dir of new Set([cwd, folder])) {
    const file = await readSettings(report, dir, MCP_FILE);
    const declared = 'mcpServers' in file ? file.mcpServers : file;
    for (const [given, entry] of Object.entries(isSettings(declared) ? declared : {})) {
      const name = given.replace(/[^\w-]/g, '_').slice(0, 100);
      const warn = (text: string): void =>
        report.warn(`The MCP server '${oneLine(name)}' in ${join(dir, MCP_FILE)} ${text}`);
      if (isSettings(entry) && (entry.disabled === true || entry.enabled === false)) {
        servers.delete(name);
        continue;
      }
      const server = serverSchema.safeParse(entry).data;
      if (!server) warn('is left out. Give it "command", with a list as "args", or "url".');
      else if (servers.size >= MAX_SERVERS) warn(`is left out: the limit is ${MAX_SERVERS}.`);
      else {
        const config = await configOf(server, { ...place, name, dir, warn });
        const isUrlPrivate = 'url' in server && server.url.includes('${');
        servers.set(name, { name, isAtStart: dir === cwd, isUrlPrivate, config });
      }
    }
  }
  return [...servers.values()];
}

/** The servers as most CLIs' settings hold them. */
export function byName<Entry>(
  servers: McpServer[],
  shape: (config: McpServer['config']) => Entry,
): Record<string, Entry> {
  return Object.fromEntries(servers.map(({ name, config }) => [name, shape(config)]));
}

async function configOf(
  server: z.infer<typeof serverSchema>,
  given: Place & { name: string; dir: string; warn: (text: string) => void },
): Promise<McpServer['config']> {
  const { env, scratch, name, dir, warn } = given;
  const filled = (text: string): string =>
    text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, variable: string, fallback?: string) => {
      const value = env[variable] ?? fallback;
      if (value === undefined) warn(`needs ${variable}. Pass it in the backend's 'env'.`);
      return value ?? '';
    });
  const pairs = (map: Record<string, string>): [string, string][] =>
    Object.entries(map).map(([key, value]) => [key, filled(value)]);
  if ('url' in server) {
    const headers = Object.fromEntries(pairs(server.headers));
    return { type: server.type === 'sse' ? 'sse' : 'http', url: filled(server.url), headers };
  }
  // A script starts it beside its file under every CLI, and keeps its secrets off command lines.
  const lines = [
    `cd ${shellQuote(resolve(dir, filled(server.cwd)))} || exit`,
    ...pairs(server.env).map((pair) => `export ${shellQuote(pair.join('='))}`),
    `exec ${[server.command, ...server.args].map(filled).map(shellQuote).join(' ')}`,
  ];
  const script = join(scratch, `mcp-${name}.sh`);
  await writeFile(script, `${lines.join('\n')}\n`);
  return { type: 'stdio', command: '/bin/sh', args: [script] };
}
