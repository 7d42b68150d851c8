import type * as z from 'zod';
import { describeFailure, hasCode, UserError } from '../support/errors.js';
import { readText } from '../support/files.js';
import type { Finding } from '../support/finding.js';
import { unknownKeyFindings } from '../support/unknown-keys.js';
import { checkYaml, type ParsedYaml } from '../support/yaml.js';

/** A finding about a file as a whole. */
export function fileFinding(file: string, severity: Finding['severity'], message: string): Finding {
  return { severity, file, line: 1, column: 1, message };
}

/** A file that cannot be read is a finding, and the other files are still checked. */
export async function orFinding(file: string, check: () => Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await check();
  } catch (error) {
    if (!isUnreadable(error)) throw error;
    return [fileFinding(file, 'error', describeFailure(error))];
  }
}

/** For a file that another is checked against. Its own faults are reported in its own turn. */
export async function unlessUnreadable<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => {
    if (!isUnreadable(error)) throw error;
    return undefined;
  });
}

/** A file against its schema, with a warning for each key that the schema would drop. */
export async function checkYamlFile<T>(file: string, schema: z.ZodType<T>): Promise<ParsedYaml<T>> {
  const parsed = checkYaml((await readText(file)) ?? '', schema, file);
  return { ...parsed, findings: [...parsed.findings, ...unknownKeyFindings(parsed, schema)] };
}

/** The value of a neighbouring file; undefined if it is missing or has an error. */
export async function readIfValid<T>(file: string, schema: z.ZodType<T>): Promise<T | undefined> {
  return (await unlessUnreadable(checkYamlFile(file, schema)))?.value;
}

function isUnreadable(error: unknown): boolean {
  return error instanceof UserError || hasCode(error, 'EACCES', 'EPERM', 'ELOOP');
}
