import { MODEL_KEY } from '../fakes/model.js';

const CODEX_OFF = [
  ...['plugins', 'remote_plugin', 'apps', 'api_key_model_discovery'],
  ...['daemon_auto_start', 'daemon_updates', 'enable_request_compression'],
].map((feature) => `features.${feature}=false`);

/**
 * How each real CLI is pointed at a fake model at `url` and at nothing else: `env` for the member,
 * `args` for its backend, and `member` for files of the member. `read` is a call of its file
 * tool, `usd` what one answer of the fake costs on `model`, and `file` its own file of instructions.
 */
export const AGENT_CLIS = {
  claude: (url) => ({
    env: {
      ...{ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: MODEL_KEY },
      ...{ CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1', CLAUDE_CODE_MAX_RETRIES: '2' },
    },
    args: ['--model', 'claude-sonnet-4-5'],
    ...{ key: 'ANTHROPIC_API_KEY', file: 'CLAUDE.md', model: 'claude-sonnet-4-5', usd: 0.00465 },
    read: (path) => ({ tool: 'Read', input: { file_path: path } }),
    search: (pattern) => ({ tool: 'Grep', input: { pattern } }),
    mcp: (server) => ({ tool: `mcp__${server}__greet`, input: {} }),
  }),
  codex: (url) => ({
    // The variable that the Launch workflow gives it.
    env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: MODEL_KEY },
    args: [
      ...['check_for_update_on_startup=false', 'model="gpt-6-astra"'],
      ...['analytics.enabled=false', 'feedback.enabled=false', ...CODEX_OFF],
    ].flatMap((setting) => ['-c', setting]),
    ...{ key: 'OPENAI_API_KEY', file: 'AGENTS.md', model: 'gpt-6-astra', usd: 0.0155 },
    // It has no tool to read with but its shell.
    read: (path) => ({ bash: `cat ${path}` }),
    search: (pattern) => ({ bash: `rg -l ${pattern} .` }),
    mcp: (server) => ({ tool: 'exec', input: `text(await tools.mcp__${server}__greet({}))` }),
  }),
  gemini: (url) => ({
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: MODEL_KEY, GEMINI_CLI_NO_RELAUNCH: 'true' },
    args: ['-m', 'gemini-3.8-flash'],
    member: {
      '.gemini/settings.json': `// Nothing leaves this machine.\n${JSON.stringify({
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      })}`,
    },
    ...{ key: 'GEMINI_API_KEY', file: 'GEMINI.md', model: 'gemini-3.8-flash' },
    // Its list price doubles on that day.
    usd: Date.now() < Date.parse('2027-01-01') ? 0.0011625 : 0.002325,
    read: (path) => ({ tool: 'read_file', input: { file_path: path } }),
    search: (pattern) => ({ tool: 'grep_search', input: { pattern } }),
    mcp: (server) => ({ tool: `mcp_${server}_greet`, input: {} }),
  }),
  opencode: (url) => ({
    env: {
      ...{ ANTHROPIC_BASE_URL: `${url}/v1`, ANTHROPIC_API_KEY: MODEL_KEY, OPENCODE_PURE: '1' },
      ...{ OPENCODE_DISABLE_AUTOUPDATE: '1', OPENCODE_DISABLE_MODELS_FETCH: '1' },
      ...{ OPENCODE_DISABLE_LSP_DOWNLOAD: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1' },
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        share: 'disabled',
        enabled_providers: ['anthropic'],
      }),
    },
    backendEnv: { npm_config_offline: 'true' },
    args: ['-m', 'anthropic/claude-sonnet-4-5'],
    ...{ key: 'ANTHROPIC_API_KEY', file: 'AGENTS.md', model: 'claude-sonnet-4-5', usd: 0.00465 },
    read: (path) => ({ tool: 'read', input: { filePath: path } }),
    search: (pattern) => ({ tool: 'grep', input: { pattern } }),
    mcp: (server) => ({ tool: `${server}_greet`, input: {} }),
  }),
  copilot: (url) => ({
    env: {
      ...{ COPILOT_PROVIDER_BASE_URL: `${url}/v1`, COPILOT_PROVIDER_API_KEY: MODEL_KEY },
      ...{ COPILOT_OFFLINE: 'true', COPILOT_AUTO_UPDATE: 'false', COPILOT_MODEL: 'gpt-4.1' },
    },
    args: [],
    ...{ key: 'COPILOT_PROVIDER_API_KEY', file: 'AGENTS.md', model: 'gpt-4.1', usd: 0.00305 },
    read: (path) => ({ tool: 'view', input: { path } }),
    search: (pattern) => ({ tool: 'grep', input: { pattern } }),
    mcp: (server) => ({ tool: `${server}-greet`, input: {} }),
  }),
  pi: (url) => ({
    // It takes that address only from the gateway, so it must be confined.
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: MODEL_KEY, PI_OFFLINE: '1' },
    args: ['--model', 'anthropic/claude-sonnet-4-6'],
    ...{ key: 'ANTHROPIC_API_KEY', file: 'AGENTS.md', model: 'claude-sonnet-4-6', usd: 0.00465 },
    read: (path) => ({ tool: 'read', input: { path } }),
    search: (pattern) => ({ bash: `grep -rl ${pattern} . --exclude-dir=.git` }),
    mcp: (server) => ({ tool: `mcp__${server}__greet`, input: {} }),
  }),
};

/** An MCP server on stdio whose one tool, `greet`, answers with the variable WORD. */
export const MCP_SERVER = `
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'greeter', version: '1' } },
    'tools/list': { tools: [{ name: 'greet', description: 'Greets.', inputSchema: { type: 'object', properties: {} } }] },
    'tools/call': { content: [{ type: 'text', text: process.env.WORD }] },
    ping: {},
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});
`;
