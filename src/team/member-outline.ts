import * as z from 'zod';
import { LOOP_CONFIG_FILE } from '../support/file-names.js';
import type { HomeClone } from '../support/git/home-clone.js';
import { decodeText } from '../support/text.js';
import { checkYaml } from '../support/yaml.js';

const robotSchema = z.looseObject({
  enabled: z.boolean().optional(),
  telegram: z.looseObject({ listen: z.boolean().optional() }).nullish(),
});
const outlineSchema = z.looseObject({
  hats: z.record(z.string(), z.unknown()).nullish(),
  cli: z
    .object({ env: z.object({ GIT_AUTHOR_EMAIL: z.string() }) })
    .optional()
    .catch(undefined),
  RObot: robotSchema.optional().catch(undefined),
});

/** What a member's ralph.yml says without its imports. */
interface MemberOutline {
  hats: string[];
  /** It takes the messages of the team's Telegram bot. */
  listens: boolean;
  /** The address that it commits under, if that is not the usual one. */
  email: string | undefined;
}

/** Undefined for a file that cannot be read. */
export async function readOutlines(
  clone: HomeClone,
  head: string,
  members: string[],
): Promise<(MemberOutline | undefined)[]> {
  const paths = members.map((member) => `${head}:team/${member}/${LOOP_CONFIG_FILE}`);
  return (await clone.objects.readAll(paths)).map((bytes) => {
    const { value } = checkYaml(bytes ? decodeText(bytes) : '', outlineSchema, LOOP_CONFIG_FILE);
    const listens = value?.RObot?.enabled === true && value.RObot.telegram?.listen !== false;
    return (
      value && {
        hats: Object.keys(value.hats ?? {}),
        listens,
        email: value.cli?.env.GIT_AUTHOR_EMAIL,
      }
    );
  });
}
