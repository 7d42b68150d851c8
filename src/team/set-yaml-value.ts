import {
  type Document,
  isMap,
  isNode,
  isScalar,
  parseDocument,
  stringify,
  type YAMLMap,
} from 'yaml';
import { type FileEntry, textFile, textOf } from './file-set.js';

/** Sets one value in a YAML file and leaves the rest as it was typed, line ends and BOM included. */
export function setYamlValue(
  file: FileEntry | undefined,
  path: string[],
  value: unknown,
): FileEntry {
  const text = textOf(file);
  const document = parseDocument(text);
  const spliced = isMap(document.contents) && splice(text, document.contents, path, value);
  makeRoom(document, path);
  document.setIn(path, value);
  // Printing the document reflows it, so that is only for layouts that a splice gets wrong.
  const edited =
    spliced && holds(spliced, document.toJS()) ? spliced : document.toString({ lineWidth: 0 });
  const source = file?.content.toString() ?? '';
  const bom = source.startsWith('\uFEFF') ? '\uFEFF' : '';
  return textFile(bom + (source.includes('\r\n') ? edited.replaceAll('\n', '\r\n') : edited));
}

/** A key on the way that holds a plain value, or nothing, becomes a map. */
function makeRoom(document: Document, path: string[]): void {
  for (let depth = 1; depth < path.length; depth++) {
    const parent = path.slice(0, depth);
    if (!isMap(document.getIn(parent))) document.setIn(parent, document.createNode({}));
  }
}

function holds(text: string, expected: unknown): boolean {
  const document = parseDocument(text);
  return (
    document.errors.length === 0 && JSON.stringify(document.toJS()) === JSON.stringify(expected)
  );
}

function splice(text: string, map: YAMLMap, path: string[], value: unknown): string | undefined {
  const [key, ...rest] = path;
  if (map.flow || !map.range) return undefined;
  const indent = map.range[0] - (text.lastIndexOf('\n', map.range[0]) + 1);
  const node = map.items.find(
    (pair) => isScalar(pair.key) && String(pair.key.value) === key,
  )?.value;
  if (!isNode(node) || !node.range) return insertAfter(text, map.range[1], indent, path, value);
  const [start, end] = node.range;
  if (rest.length === 0) {
    return text.slice(0, start) + stringify(value, { lineWidth: 0 }).trimEnd() + text.slice(end);
  }
  if (isMap(node) && node.items.length > 0) return splice(text, node, rest, value);
  const opened = text.slice(0, start).trimEnd();
  return insertAfter(opened + text.slice(end), opened.length, indent + 2, rest, value);
}

/** Adds a key below the line on which the character before `offset` stands. */
function insertAfter(
  text: string,
  offset: number,
  indent: number,
  path: string[],
  value: unknown,
): string {
  const lines = text.endsWith('\n') ? text : `${text}\n`;
  const at = lines.indexOf('\n', offset - 1) + 1;
  const nested = path.reduceRight((inner, key) => ({ [key]: inner }), value);
  const block = stringify(nested, { lineWidth: 0 }).replace(/^(?=.)/gm, ' '.repeat(indent));
  return lines.slice(0, at) + block + lines.slice(at);
}
