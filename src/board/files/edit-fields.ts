import {
  isMap,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  parseDocument,
  Scalar,
  stringify,
  type YAMLMap,
} from 'yaml';
import { repairTypedYaml } from './front-matter.js';

export interface LabelChange {
  current: readonly string[];
  label: string;
  isReplaced: (label: string) => boolean;
}

interface Splice {
  from: number;
  to: number;
  text: string;
}

/** `change` gets the field's value, with ranges that count from the start of the file. */
export function editField(
  file: string,
  key: string,
  native: (added: string) => string,
  change: (value: Node, file: string) => Splice[],
): string {
  const { fields, end } = frontMatterOf(file);
  if (!fields) return file;
  const pair = pairOf(fields, key);
  if (!pair?.value) {
    const [at] = fields.range;
    const indent = /[ ]*$/.exec(file.slice(0, at))?.[0] ?? '';
    const added = fields.flow
      ? `${file.slice(0, at + 1)}${key}: [], ${file.slice(at + 1)}`
      : `${file.slice(0, end)}${native(`${indent}${key}: []\n`)}${file.slice(end)}`;
    return pair ? file : editField(added, key, native, change);
  }
  return change(pair.value, file)
    .sort((a, b) => b.from - a.from)
    .reduce((text, cut) => text.slice(0, cut.from) + native(cut.text) + text.slice(cut.to), file);
}

/** Takes a key out, with the lines of its value. */
export function removeField(file: string, key: string): string {
  const { fields } = frontMatterOf(file);
  const pair = fields && !fields.flow ? pairOf(fields, key) : undefined;
  if (!pair) return file;
  const end = file.slice(0, (pair.value ?? pair.key).range?.[1]).trimEnd().length;
  return file.slice(0, lineOf(pair.key, file).from) + file.slice(end).replace(/^[^\r\n]*/, '');
}

export function retitle(node: Node, file: string, title: string): Splice[] {
  const [from = 0, to = 0] = node.range ?? [];
  const end = from + file.slice(from, to).replace(/[\r\n]+$/, '').length;
  return [{ from, to: end, text: stringify(title, { lineWidth: 0 }).trimEnd() }];
}

/** The ranges of its nodes count from the start of the file. `end` is where its last line starts. */
function frontMatterOf(file: string): { fields: YAMLMap.Parsed | undefined; end: number } {
  const start = file.indexOf('---') + 3;
  const rest = file.slice(start);
  const end = start + 1 + rest.search(/[\r\n](?:---|\.\.\.)(?:[^\S\r\n]|[\x80-\xFF])*(?:[\r\n]|$)/);
  // Every second part is a line end, and the first is what follows the opening dashes.
  const parts = file.slice(start, end).split(/(\r\n?|\n)/);
  const { lines } = repairTypedYaml(parts.filter((_, index) => index % 2 === 0));
  const yaml = parts.map((part, index) => {
    if (index === 0) return ' '.repeat(start + part.length);
    return index % 2 === 0 ? lines[index / 2] : part.replace(/\r$/, '\n');
  });
  const { contents } = parseDocument(yaml.join(''));
  return { fields: isMap(contents) ? contents : undefined, end };
}

function pairOf(fields: YAMLMap, key: string): Pair<Node, Node | null> | undefined {
  return (fields.items as Pair<Node, Node | null>[]).find(
    (item) => isScalar(item.key) && item.key.value === key,
  );
}

/** Puts `label` in place of those that `isReplaced` picks. `current` are all that the file has. */
export function replaceLabels(
  node: Node,
  file: string,
  { current, label, isReplaced }: LabelChange,
): Splice[] {
  const items = isSeq(node) && node.items.every(isScalar) ? node.items : [];
  const [first, ...others] = items.filter((item) => isReplaced(String(item.value)));
  if (first && others.length === 0) return [respell(first, label)];

  const last = items.at(-1);
  if (last && isSeq(node) && !node.flow) {
    if (first)
      return [
        respell(first, label),
        ...others.map((item) => ({ ...lineOf(item, file), text: '' })),
      ];
    const line = lineOf(last, file);
    const indent = /^[\r\n]+( *)/.exec(file.slice(line.from, line.to))?.[1] ?? '';
    return [{ from: line.to, to: line.to, text: `\n${indent}- ${respell(last, label).text}` }];
  }
  const labels = [...current.filter((name) => !isReplaced(name)), label];
  const [from = 0, to = 0] = node.range ?? [];
  const list = `[${labels.map((name) => quoted(name, last)).join(', ')}]`;
  const before = file[from - 1] === ':' ? ' ' : '';
  const after = /[\r\n]/.test(file[to - 1] ?? '') ? '\n' : file[to] === '#' ? ' ' : '';
  return [{ from, to, text: before + list + after }];
}

/** The line of a node, with the line end before it. */
function lineOf(node: Node, file: string): Omit<Splice, 'text'> {
  const [start = 0, end = 0] = node.range ?? [];
  const lineEnd = Math.max(file.lastIndexOf('\n', start), file.lastIndexOf('\r', start));
  const from = file.startsWith('\r\n', lineEnd - 1) ? lineEnd - 1 : lineEnd;
  return { from, to: end + file.slice(end).search(/[\r\n]/) };
}

export function respell(node: Node, value: string): Splice {
  const [from = 0, to = 0] = node.range ?? [];
  return { from, to, text: quoted(value, node) };
}

/** A value in the quotes that its neighbour has, or in those that it needs. */
function quoted(value: string, like: Node | undefined): string {
  const style = isScalar(like) ? like.type : undefined;
  if (style === Scalar.QUOTE_SINGLE) return `'${value.replaceAll("'", "''")}'`;
  const isPlain = /^(open|closed|\w+\/[\w:./-]*\w)$/.test(value);
  return isPlain && style !== Scalar.QUOTE_DOUBLE ? value : JSON.stringify(value);
}
