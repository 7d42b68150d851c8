import * as z from 'zod';
import { BACKEND_CHOICES } from '../../run/backend-table.js';

export const DEFAULT_HAT_TIMEOUT_SECONDS = 3600;

const count = z.number().int().nonnegative();
const dollars = z
  .union([z.number(), z.literal('unlimited')], {
    error: 'Write dollars, such as 12.5, or unlimited.',
  })
  .transform((usd) => (usd === 'unlimited' ? Infinity : usd));
const list = z.array(z.string());
const off = z.boolean().default(false);
const on = z.boolean().default(true);

/** A key that may be left out, or left empty. */
function maybe<T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> {
  return schema
    .nullable()
    .transform((value) => value ?? undefined)
    .optional();
}

/** A map that may be written as the text of one of its keys. Unlike a union, it places errors. */
function orJust<T>(key: string, schema: z.ZodType<T>): z.ZodType<T> {
  return z
    .preprocess((value) => (typeof value === 'string' ? { [key]: value } : value), schema)
    .meta({ type: ['string', 'object'] });
}

const backendName = z.string().meta({ examples: BACKEND_CHOICES });
const promptMode = z.enum(['arg', 'stdin']).describe('How a custom command gets the prompt.');
const variables = z
  .record(
    z.string().regex(/^\w+$/),
    z.union([z.string(), z.number(), z.boolean()]).transform(String),
  )
  .describe('Variables for the agent. ${NAME} in a value stands for a variable of the loop.');
const checks = list.describe('Shell commands that must pass before the work of a hat is accepted.');

const scratchpad = orJust(
  'path',
  z.object({ enabled: on, path: z.string().default('.ralph/agent/scratchpad.md') }),
);

const hatBackend = orJust(
  'type',
  z.object({
    type: backendName.optional(),
    agent: z.string().optional().describe('A Kiro agent.'),
    command: z.string().optional(),
    args: list.optional(),
    prompt_mode: promptMode.optional(),
    prompt_flag: maybe(z.string()),
    env: variables.optional(),
  }),
);

const escalation = z.object({
  after: z.int().min(1).max(100).describe('So many failures or rejections.'),
  backend: hatBackend,
});

/** A hat as it is written. It has no defaults, so that it can be laid over the one it imports. */
export const hatSchema = z
  .object({
    import: z.string().describe('A file, or @base/NAME, whose keys this hat starts from.'),
    name: z.string(),
    description: maybe(z.string()),
    instructions: z.string(),
    extra_instructions: list.describe('Added to the instructions.'),
    triggers: list.describe('The topics that start this hat. * stands for one segment.'),
    publishes: list,
    default_publishes: maybe(z.string()).describe('Published if the hat succeeds in silence.'),
    disallowed_tools: list,
    backend: maybe(hatBackend),
    backend_args: maybe(list),
    escalate: maybe(escalation).describe(
      'Another backend, for work that the first has not managed.',
    ),
    args: maybe(list).describe('Another name for backend_args.'),
    backpressure_commands: checks,
    max_activations: maybe(count),
    timeout: maybe(count).describe('The wall-clock limit in seconds; 3600 if not given.'),
    concurrency: count,
    aggregate: maybe(z.object({ mode: z.literal('wait_for_all'), timeout: count })),
    scratchpad: maybe(scratchpad),
  })
  .partial();

const eventLoop = z.object({
  prompt: maybe(z.string()).describe('The objective, in place of a prompt file.'),
  prompt_file: z.string().default('PROMPT.md'),
  completion_promise: z.string().default('LOOP_COMPLETE'),
  cancellation_promise: z.string().default(''),
  max_iterations: count.default(100),
  max_runtime_seconds: count.default(14_400),
  max_cost_usd: maybe(dollars).describe("Default: 50 for 'botminter run', and none for a member."),
  max_consecutive_failures: count.default(5),
  cooldown_delay_seconds: count.default(0),
  persistent: off.describe('Go on after completion.'),
  enforce_hat_scope: off.describe('Refuse topics that a hat does not list under publishes.'),
  required_events: list.default([]).describe('Topics that must be seen before completion.'),
  starting_event: maybe(z.string()),
  starting_hat: maybe(z.string()),
  mutation_score_warn_threshold: maybe(z.number()),
  context_window_tokens: maybe(count),
});

const cli = z.object({
  backend: backendName.default('claude'),
  command: maybe(z.string()),
  args: list.default([]),
  prompt_mode: promptMode.default('arg'),
  prompt_flag: maybe(z.string()),
  env: variables.optional(),
  default_mode: z.string().optional(),
  idle_timeout_secs: count.optional(),
});

const adapter = z
  .object({
    timeout: count.default(900).describe('Seconds of silence after which the agent is ended.'),
    enabled: on.describe("Whether the backend 'auto' may choose it."),
    tool_permissions: maybe(list),
  })
  .prefault({});

const memories = z.object({
  enabled: on,
  inject: z.enum(['auto', 'manual', 'none']).default('auto'),
  budget: count.default(0).describe('Tokens of memories in a prompt; 0 is no limit.'),
  filter: z.object({ types: list, tags: list, recent: count }).partial().optional(),
});

const skillOverride = z.object({
  enabled: maybe(z.boolean()),
  auto_inject: maybe(z.boolean()),
  hats: list.default([]),
  backends: list.default([]),
  tags: list.default([]),
});

const features = z.object({
  parallel: z.boolean(),
  auto_merge: z.boolean(),
  loop_naming: z.object({ format: z.string(), max_length: count }).partial(),
  preflight: z.object({ enabled: z.boolean(), strict: z.boolean(), skip: list }).partial(),
});

const hookLimits = {
  timeout_seconds: maybe(count),
  max_output_bytes: maybe(count),
  suspend_mode: maybe(z.enum(['wait_for_resume', 'retry_backoff', 'wait_then_retry'])),
};

const hook = z.object({
  ...hookLimits,
  name: z.string().default(''),
  command: list.default([]),
  on_error: maybe(z.enum(['warn', 'block', 'suspend'])),
  cwd: maybe(z.string()),
  env: z.record(z.string(), z.string()).optional(),
  mutate: z.object({ enabled: off, format: maybe(z.string()) }).optional(),
});

const HOOK_PHASES = [
  ...['loop.start', 'iteration.start', 'plan.created'],
  ...['human.interact', 'loop.complete', 'loop.error'],
].flatMap((phase) => [`pre.${phase}`, `post.${phase}`]);

const hooks = z.object({
  enabled: off,
  defaults: z.object(hookLimits).optional(),
  events: z
    .record(
      z
        .string()
        .refine((phase) => HOOK_PHASES.includes(phase), `Use one of ${HOOK_PHASES.join(', ')}.`),
      z.array(hook),
    )
    .default({}),
});

const robot = z.object({
  enabled: off,
  mode: z.enum(['telegram', 'web']).default('telegram'),
  timeout_seconds: maybe(count).describe('How long a question stays open; 0 is for ever.'),
  checkin_interval_seconds: maybe(count),
  telegram: maybe(
    z.object({
      bot_token: maybe(z.string()),
      api_url: maybe(z.string()),
      listen: z
        .boolean()
        .optional()
        .describe(
          'False only sends, so that several members can share the bot of one that listens.',
        ),
      allowed_users: z
        .array(z.union([z.string(), z.int()]))
        .optional()
        .describe('Who is heard in a group, by id or username.'),
    }),
  ),
});

const eventNotes = z.object({
  description: z.string(),
  on_trigger: z.string(),
  on_publish: z.string(),
});

export const loopConfigSchema = z.object({
  event_loop: eventLoop.prefault({}),
  cli: cli.prefault({}),
  core: z
    .object({
      scratchpad: scratchpad.prefault({}),
      specs_dir: z.string().optional(),
      guardrails: list
        .optional()
        .describe('Rules for every prompt, in place of the built-in ones.'),
    })
    .prefault({}),
  hats: z.record(z.string(), orJust('import', hatSchema)).default({}),
  backpressure_commands: checks.default([]),
  events: z.record(z.string(), eventNotes.partial()).default({}),
  adapters: z
    .object({ claude: adapter, gemini: adapter, kiro: adapter, codex: adapter, amp: adapter })
    .prefault({}),
  agent_priority: list.default([]).describe("The backends that 'auto' tries, in order."),
  memories: memories.prefault({}),
  tasks: z.object({ enabled: on }).prefault({}),
  skills: z
    .object({
      enabled: on,
      dirs: list.default([]),
      overrides: z.record(z.string(), skillOverride).default({}),
    })
    .prefault({}),
  RObot: robot.prefault({}),
  features: features.partial().optional(),
  hooks: hooks.optional(),
  tui: z.object({ prefix_key: z.string().optional() }).optional(),
  verbose: z.boolean().optional(),
  archive_prompts: z.boolean().optional(),
  enable_metrics: z.boolean().optional(),
  _suppress_warnings: z.boolean().optional(),
  max_tokens: maybe(count),
  retry_delay: maybe(count),
  // The flat keys of ralph's first format. They beat their nested twins.
  agent: maybe(backendName),
  prompt_file: maybe(z.string()),
  completion_promise: maybe(z.string()),
  max_iterations: maybe(count),
  max_runtime: maybe(count),
  max_cost: maybe(dollars),
});

export type WrittenConfig = z.infer<typeof loopConfigSchema>;
export type WrittenHat = z.infer<typeof hatSchema>;

/** A hat with its import laid under it. */
export interface Hat extends Omit<WrittenHat, 'import' | 'args' | 'extra_instructions'> {
  name: string;
  description: string;
  instructions: string;
  triggers: string[];
  publishes: string[];
}

export interface LoopConfig extends Omit<WrittenConfig, 'hats'> {
  hats: Record<string, Hat>;
}
