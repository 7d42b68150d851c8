export interface BackendTraits {
  command: string;
  args: string[];
  /** How the prompt travels: as the last argument, on stdin, or in a file that is named last. */
  promptMode: 'arg' | 'stdin' | 'file';
  promptFlag?: string;
  /** The variables that it may see besides the basic ones. A last `*` matches any ending. */
  variables: string[];
  /** Claude Code's output tells the cost and the kind of an error. ralph's frames an agent's. */
  stream?: 'claude' | 'ralph';
  /** It can log in if one of these variables is set or one of these files is in the home folder. */
  login?: { variables: [string, ...string[]]; files: string[] };
  install?: string;
  /** Variables that it needs to run with nobody at a terminal. The user's own values win. */
  headlessEnv?: Record<string, string>;
  /** How `plan` and `code-task` start it with a first message. Absent where it takes none. */
  interactive?: { args: string[]; promptFlag?: string };
}

const ANTHROPIC = ['ANTHROPIC_*'];
const OPENAI = ['OPENAI_*', 'AZURE_OPENAI_*'];
const GOOGLE = [
  'GEMINI_*',
  'GOOGLE_API_KEY',
  'GOOGLE_GEMINI_BASE_URL',
  'GOOGLE_GENAI_*',
  'GOOGLE_CLOUD_*',
];
const ANY_MODEL = [
  ...[...ANTHROPIC, ...OPENAI, ...GOOGLE],
  ...['OPENROUTER_*', 'GROQ_*', 'MISTRAL_*', 'XAI_*', 'DEEPSEEK_*', 'OLLAMA_*'],
];

/** A cloud's credentials are the model's only where one of these switches routes the model there. */
export const CLOUD_VARIABLES: Record<string, string[]> = {
  CLAUDE_CODE_USE_BEDROCK: ['AWS_*'],
  CLAUDE_CODE_USE_VERTEX: ['GOOGLE_APPLICATION_CREDENTIALS', 'CLOUD_ML_REGION', 'VERTEX_REGION_*'],
  GOOGLE_GENAI_USE_VERTEXAI: ['GOOGLE_APPLICATION_CREDENTIALS'],
};

// An allow-list also works as root, where Claude Code refuses to skip its permission checks.
const CLAUDE_TOOLS = [
  ...['Bash', 'Read', 'Edit', 'Write', 'Glob', 'Grep', 'NotebookEdit'],
  ...['WebFetch', 'WebSearch', 'Task', 'Skill'],
];

export const CLAUDE_TODO_TOOL = 'TodoWrite';
export const CLAUDE_TASK_TOOLS = ['TaskCreate', 'TaskUpdate', 'TaskList', 'TaskGet'];

/** The longest prompt that goes in an argument. Linux refuses one of 128 KiB. */
export const MAX_ARGUMENT_BYTES = 100_000;

/** `auto` takes the first of these that is installed. */
export const BACKENDS = {
  claude: {
    command: 'claude',
    interactive: { args: ['--setting-sources', 'project,local'] },
    args: [
      ...['--print', '--verbose', '--output-format', 'stream-json'],
      // Leaves out the user's own hooks and plugins, which were not written for a loop.
      ...['--setting-sources', 'project,local'],
      ...['--permission-mode', 'dontAsk', `--allowedTools=${CLAUDE_TOOLS.join(',')}`],
    ],
    promptMode: 'stdin',
    stream: 'claude',
    variables: [
      ...ANTHROPIC,
      ...[
        'CLAUDE_CONFIG_DIR',
        'CLAUDE_CODE_OAUTH_TOKEN',
        'CLAUDE_CODE_USE_*',
        'CLAUDE_CODE_SKIP_*',
      ],
      ...['CLAUDE_CODE_MAX_*', 'CLAUDE_CODE_DISABLE_*', 'CLAUDE_CODE_CLIENT_*', 'DISABLE_*'],
      ...['API_TIMEOUT_MS', 'BASH_DEFAULT_TIMEOUT_MS', 'BASH_MAX_*', 'MAX_THINKING_TOKENS'],
    ],
    login: {
      variables: [
        'ANTHROPIC_API_KEY',
        ...['CLAUDE_CODE_OAUTH_TOKEN', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CONFIG_DIR'],
        ...['CLAUDE_CODE_USE_BEDROCK', 'CLAUDE_CODE_USE_VERTEX', 'CLAUDE_CODE_USE_FOUNDRY'],
      ],
      files: ['.claude/.credentials.json', 'Library/Keychains'],
    },
    install: 'npm install -g @anthropic-ai/claude-code',
  },
  kiro: {
    command: 'kiro-cli',
    interactive: { args: ['chat'] },
    args: ['chat', '--no-interactive', '--trust-all-tools'],
    promptMode: 'arg',
    variables: ['KIRO_*'],
  },
  gemini: {
    command: 'gemini',
    interactive: { args: [], promptFlag: '-i' },
    args: ['--yolo'],
    promptMode: 'arg',
    promptFlag: '-p',
    // In a folder that nobody has trusted by hand, it would exit at once.
    headlessEnv: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    variables: GOOGLE,
    login: {
      variables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_GENAI_USE_VERTEXAI'],
      files: ['.gemini'],
    },
    install: 'npm install -g @google/gemini-cli',
  },
  codex: {
    command: 'codex',
    interactive: { args: [] },
    args: ['exec', '--yolo'],
    promptMode: 'arg',
    variables: [...OPENAI, 'CODEX_API_KEY', 'CODEX_HOME'],
    login: { variables: ['CODEX_API_KEY', 'OPENAI_API_KEY', 'CODEX_HOME'], files: ['.codex'] },
    install: 'npm install -g @openai/codex',
  },
  forge: {
    command: 'forge',
    args: [],
    promptMode: 'arg',
    promptFlag: '-p',
    variables: [...ANY_MODEL, 'FORGE_*'],
  },
  amp: {
    command: 'amp',
    args: ['--dangerously-allow-all'],
    promptMode: 'arg',
    promptFlag: '-x',
    variables: ['AMP_*'],
  },
  copilot: {
    command: 'copilot',
    interactive: { args: [], promptFlag: '-i' },
    // Without -s, statistics follow the answer and hide its last line.
    args: ['--allow-all-tools', '-s'],
    promptMode: 'arg',
    promptFlag: '-p',
    variables: ['COPILOT_*'],
    login: { variables: ['COPILOT_GITHUB_TOKEN'], files: ['.copilot'] },
    install: 'npm install -g @github/copilot',
  },
  opencode: {
    command: 'opencode',
    interactive: { args: [], promptFlag: '--prompt' },
    args: ['run'],
    promptMode: 'arg',
    variables: [...ANY_MODEL, 'OPENCODE_*'],
    install: 'npm install -g opencode-ai',
  },
  pi: {
    command: 'pi',
    interactive: { args: ['--no-session'] },
    args: ['-p', '--no-session'],
    promptMode: 'arg',
    variables: [...ANY_MODEL, 'PI_*'],
  },
  roo: {
    command: 'roo',
    interactive: { args: [] },
    args: ['--print', '--ephemeral'],
    promptMode: 'file',
    promptFlag: '--prompt-file',
    variables: [...ANY_MODEL, 'ROO_*'],
  },
} satisfies Record<string, BackendTraits>;

type BackendName = keyof typeof BACKENDS;

export const BACKEND_NAMES = Object.keys(BACKENDS) as BackendName[];

/** All that a config may name as a backend. */
export const BACKEND_CHOICES = [...BACKEND_NAMES, 'auto', 'custom'];

/** A custom command may call any model. */
export const CUSTOM_VARIABLES = [...ANY_MODEL, 'CLAUDE_CODE_OAUTH_TOKEN'];

export function isBackendName(name: string): name is BackendName {
  return Object.hasOwn(BACKENDS, name);
}
