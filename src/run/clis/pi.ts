import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type CliStart, type Launch, toolNames, unlessGiven } from './launch.js';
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
  const { args, servers } = start;
  const excluded = toolNames(start.disallowedTools, TOOLS).join(',');
  return {
    args: [
      // Without --approve, it leaves out the project's skills.
      ...['-p', '--mode', 'json', ...unlessGiven(args, '--no-session', '--approve')],
      ...(servers.length > 0 ? ['--extension', await writeExtension(start)] : []),
      ...(excluded ? ['--exclude-tools', excluded] : []),
      ...args,
    ],
  };
}

/** Only an extension can add a server for one run. */
async function writeExtension({ servers, scratch }: CliStart): Promise<string> {
  const configs = Object.entries(byName(servers, (config) => ({ ...config, exposure: 'direct' })));
  const calls = configs.map((pair) => `pi.registerMcpServer(...${JSON.stringify(pair)});`);
  const file = join(scratch, 'mcp.js');
  await writeFile(file, `export default (pi) => {\n${calls.join('\n')}\n};\n`);
  return file;
}
