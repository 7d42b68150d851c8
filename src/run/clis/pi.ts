import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gatewayAddresses } from '../sandbox/providers.js';
import { type CliStart, type Launch, resumable, toolNames, unlessGiven } from './launch.js';
import { byName } from './mcp.js';

const TOOLS = {
  Bash: 'bash',
  Read: 'read',
  Write: 'write',
  Edit: 'edit',
  Glob: 'find',
  Grep: 'grep',
};

export async function launch(start: CliStart): Promise<Launch> {
  const { args } = start;
  const excluded = toolNames(start.disallowedTools, TOOLS).join(',');
  const keeps = start.mayResume && !args.some((arg) => /^--(no-)?session/.test(arg));
  const all = [
    ...['-p', '--mode', 'json'],
    ...(keeps
      ? ['--session-dir', join(start.scratch, 'sessions')]
      : unlessGiven(args, '--no-session')),
    // Without it, it leaves out the project's skills.
    ...unlessGiven(args, '--approve'),
    ...(await extensionFlags(start)),
    ...(excluded ? ['--exclude-tools', excluded] : []),
    ...args,
  ];
  return {
    args: all,
    ...(keeps && resumable('id', (id) => ({ args: [...all, '--session', id] }))),
  };
}

/** Only an extension can add a server, or move a provider, for one run. */
async function extensionFlags({ servers, scratch, env }: CliStart): Promise<string[]> {
  const configs = Object.entries(byName(servers, (config) => ({ ...config, exposure: 'direct' })));
  const providers = gatewayAddresses(env).map(([name, baseUrl]) => [name, { baseUrl }]);
  const calls = [
    ...configs.map((pair) => `pi.registerMcpServer(...${JSON.stringify(pair)});`),
    ...providers.map((pair) => `pi.registerProvider(...${JSON.stringify(pair)});`),
  ];
  if (calls.length === 0) return [];
  const file = join(scratch, 'extension.js');
  await writeFile(file, `export default (pi) => {\n${calls.join('\n')}\n};\n`);
  return ['--extension', file];
}
