import { join } from 'node:path';
import * as z from 'zod';
import type { LoopConfig } from '../loop/config/schema.js';
import { checkLoopConfig } from '../loop/config/load.js';
import { SCANNER_TOPICS } from '../workspace/scanner-topics.js';
import type { Context } from '../support/context.js';
import { LOOP_CONFIG_FILE, MEMBER_CONFIG_FILE } from '../support/file-names.js';
import { exists, readText } from '../support/files.js';
import type { Finding } from '../support/finding.js';
import { checkYaml } from '../support/yaml.js';
import { type MemberConfig, memberConfigSchema, memberKeysSchema } from '../team/member-config.js';
import { fileFinding, checkYamlFile, orFinding } from './findings.js';

const LEAST_PAID_COOLDOWN_SECONDS = 30;

/** A member's folder, or a role's as it would be hired. Either config is absent if it has an error. */
export interface CheckedMember {
  findings: Finding[];
  member?: MemberConfig | undefined;
  loop?: LoopConfig | undefined;
}

export async function checkMember(ctx: Context, dir: string): Promise<CheckedMember> {
  const [memberFile, loopFile] = [join(dir, MEMBER_CONFIG_FILE), join(dir, LOOP_CONFIG_FILE)];
  const checked: CheckedMember = { findings: [] };
  const ofMember = await orFinding(memberFile, async () => {
    if (!(await exists(memberFile))) return [missing(memberFile, "the line 'role: NAME'")];
    const { value, findings } = await checkYamlFile(memberFile, memberConfigSchema);
    checked.member = value;
    return findings;
  });
  const ofLoop = await orFinding(loopFile, async () => {
    if (!(await exists(loopFile))) return [missing(loopFile, "the member's hats")];
    const { config, findings } = await checkLoopFile(ctx, loopFile, checked.member ?? 'unknown');
    checked.loop = config;
    return findings;
  });
  return { ...checked, findings: [...ofMember, ...ofLoop] };
}

/** A ralph.yml that belongs to a member, or with no `member` one that `run` is given. */
export async function checkLoopFile(
  ctx: Context,
  file: string,
  member?: MemberConfig | 'unknown',
): Promise<{ config?: LoopConfig; findings: Finding[] }> {
  const text = (await readText(file)) ?? '';
  const { config, findings } = await checkLoopConfig(ctx, text, file, { handled: SCANNER_TOPICS });
  if (!config || member === 'unknown') return { config, findings };
  const { findingAt } = checkYaml(text, z.unknown(), file);
  const scanner = member?.scanner ?? memberKeysSchema.shape.scanner.parse(undefined);
  const hasScanner = Object.hasOwn(config.hats, scanner);
  if (member && !hasScanner) {
    const message = `hats: there is no scanner hat '${scanner}'. Add it, or name another as 'scanner' in ${MEMBER_CONFIG_FILE}.`;
    findings.push(findingAt(['hats'], 'error', message));
  }
  const modelScans = hasScanner && member?.engine !== 'builtin';
  if (modelScans && config.event_loop.cooldown_delay_seconds < LEAST_PAID_COOLDOWN_SECONDS) {
    const message = `event_loop.cooldown_delay_seconds: a model runs this scan, so each one is paid for. Make it at least ${LEAST_PAID_COOLDOWN_SECONDS}.`;
    findings.push(findingAt(['event_loop', 'cooldown_delay_seconds'], 'warning', message));
  }
  return { config, findings };
}

function missing(file: string, content: string): Finding {
  return fileFinding(file, 'error', `This file is missing. Add it, with ${content}.`);
}

export function hatsOf({ loop }: CheckedMember): string[] {
  return Object.keys(loop?.hats ?? {});
}
