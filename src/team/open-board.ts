import type { Board } from '../board/board.js';
import { FileBoard } from '../board/files/file-board.js';
import type { Context } from '../support/context.js';
import { Git } from '../support/git.js';
import type { HomeClone } from '../support/home-clone.js';
import { decodeText } from '../support/text.js';
import { checkYaml } from '../support/yaml.js';
import { MEMBER_CONFIG_FILE, memberConfigSchema } from './member-config.js';
import type { TeamConfig } from './team-config.js';

/** The team's board. On files, `person` signs what `create` and `comment` write. */
export function openBoard(
  ctx: Context,
  clone: HomeClone,
  config: TeamConfig,
  person?: string,
): Board {
  void config;
  return new FileBoard({
    clock: ctx.clock,
    clone,
    person: async () => person ?? (await gitUser(ctx)),
    teamNames: (head) => readTeamNames(clone, head),
  });
}

async function gitUser(ctx: Context): Promise<string> {
  const { stdout } = await new Git(ctx, ctx.cwd).attempt(['config', '--get', 'user.name']);
  return stdout || ctx.env.USER || 'operator';
}

async function readTeamNames({ git, objects }: HomeClone, head: string): Promise<Set<string>> {
  const folders = (await git.run(['ls-tree', '-d', '-z', '--name-only', head, 'team/', 'roles/']))
    .split('\0')
    .filter(Boolean);
  const configs = await objects.readAll(
    folders.map((dir) => `${head}:${dir}/${MEMBER_CONFIG_FILE}`),
  );
  const roles = configs.flatMap(
    (bytes) => (bytes && checkYaml(decodeText(bytes), memberConfigSchema, '').value?.role) ?? [],
  );
  const names = [...folders.map((dir) => dir.replace(/^\w+\//, '')), ...roles];
  return new Set(names.map((name) => name.toLowerCase()));
}
