import * as z from 'zod';
import { lintProcess, type Staff } from '../process/lint.js';
import { processSchema } from '../process/process.js';
import { readText } from '../support/files.js';
import type { Finding } from '../support/finding.js';
import { checkYaml } from '../support/yaml.js';

/**
 * Without `staff`, every hat is taken to exist. `merged` is the whole process, where the file holds
 * only a profile's changes to the one that it extends.
 */
export async function checkProcess(
  file: string,
  staff?: Staff,
  merged?: string,
): Promise<Finding[]> {
  const text = (await readText(file)) ?? '';
  const { value, raw, findings } = checkYaml(merged ?? text, processSchema, file);
  const { findingAt } = checkYaml(text, z.unknown(), file);
  if (!value && (merged ?? text) === text) return findings;
  if (!value) {
    return (processSchema.safeParse(raw).error?.issues ?? []).map(({ path, message }) =>
      findingAt(path, 'error', `${path.join('.')}: ${message}`),
    );
  }
  const roleHats = Object.values(value.statuses).flatMap(({ hat }) => hat ?? []);
  return lintProcess(value, staff ?? { members: {}, roleHats }).map(({ path, severity, message }) =>
    findingAt(path, severity, message),
  );
}
