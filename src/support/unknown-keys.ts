import { distance } from 'fastest-levenshtein';
import * as z from 'zod';
import type { Finding } from './finding.js';
import type { KeyPath, ParsedYaml } from './yaml.js';

// Each finding costs a search of the document, and nobody reads more.
const MOST_FINDINGS = 100;

interface UnknownKey {
  path: KeyPath;
  suggestion: string | undefined;
}

/** A warning for each key that `schema` would drop in silence, naming the key probably meant. */
export function unknownKeyFindings(
  parsed: Pick<ParsedYaml<unknown>, 'raw' | 'findingAt'>,
  schema: z.core.$ZodType,
): Finding[] {
  return unknownKeys(parsed.raw, schema, [])
    .slice(0, MOST_FINDINGS)
    .map(({ path, suggestion }) => {
      const fix = suggestion ? `Did you mean '${suggestion}'?` : 'Remove it.';
      return parsed.findingAt(
        path,
        'warning',
        `Unknown key '${path.join('.')}' is ignored. ${fix}`,
      );
    });
}

/** The choice that `word` is most likely a misspelling of, if any is near. */
export function nearest(word: string, choices: readonly string[]): string | undefined {
  // Two swapped letters count as two edits.
  const reach = word.length < 5 ? 1 : word.length < 12 ? 2 : 3;
  const plain = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, '');
  const typed = plain(word);
  const [best] = choices
    .map((choice) => ({ choice, gap: distance(typed, plain(choice)) }))
    .sort((a, b) => a.gap - b.gap);
  if (best && best.gap <= reach) return best.choice;
  return choices.find((choice) => typed.length > 3 && plain(choice).startsWith(typed));
}

function unknownKeys(value: unknown, schema: z.core.$ZodType, path: KeyPath): UnknownKey[] {
  if (typeof value !== 'object' || value === null) return [];
  const inner = innerSchema(schema, value);
  if (inner) return unknownKeys(value, inner, path);
  const isList = Array.isArray(value);
  return Object.entries(value).flatMap(([key, child]: [string, unknown]) => {
    const below = [...path, key];
    if (isList)
      return schema instanceof z.ZodArray ? unknownKeys(child, schema.element, below) : [];
    if (schema instanceof z.ZodRecord) return unknownKeys(child, schema.valueType, below);
    if (!(schema instanceof z.ZodObject)) return [];
    const shape: z.core.$ZodShape = schema.shape;
    const known = Object.hasOwn(shape, key) ? shape[key] : schema.def.catchall;
    if (known) return unknownKeys(child, known, below);
    return [{ path: below, suggestion: nearest(key, Object.keys(shape)) }];
  });
}

/** Looks through optionals, defaults, transforms and unions to the schema that reads `value`. */
function innerSchema(schema: z.core.$ZodType, value: object): z.core.$ZodType | undefined {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ('innerType' in def) return def.innerType;
  if (def.type === 'pipe') return def.in._zod.def.type === 'transform' ? def.out : def.in;
  if (def.type === 'lazy') return def.getter();
  if (def.type === 'union') return def.options.find((option) => z.safeParse(option, value).success);
  return undefined;
}
