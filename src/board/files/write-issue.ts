import {
  Document,
  isMap,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  parseDocument,
  Scalar,
} from 'yaml';
import { encodingOf, oneLine } from '../../support/text.js';
import type { NewIssue } from '../board.js';
import { hasPrefix, labelsFor } from '../labels.js';
import { badge, escapeText, formatMarker, type Marker, signature } from '../markup.js';

interface FileComment {
  name: string;
  time: string;
  body: string;
  emoji?: string;
  marker?: Marker;
}

export interface IssueEdit {
  comments: FileComment[];
  /** The labels that the file has, and the status that replaces those among them. */
  move?: { labels: string[]; status: string };
  close?: boolean;
}

export function formatIssue(
  issue: NewIssue & { number: number; author: string; created: string; marker?: Marker },
): string {
  const fields = new Document({
    number: issue.number,
    title: oneLine(issue.title),
    state: 'open',
    labels: labelsFor(issue),
    assignee: null,
    milestone: null,
    parent: issue.parent ?? null,
    created: issue.created,
    author: signature(issue.author),
  });
  return paragraphs(
    `---\n${fields.toString({ lineWidth: 0 })}---`,
    issue.marker && formatMarker(issue.marker),
    escapeText(issue.body),
  );
}

/** Changes only the bytes that it must, so encoding, line ends and layout stay as they were. */
export function editIssue(bytes: Buffer, { comments, move, close }: IssueEdit): Buffer {
  const { text, spell, encode } = openBytes(bytes);
  const eol = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const native = (added: string): string => spell(added.replaceAll('\n', eol));
  let edited = text;
  if (move) edited = editField(edited, 'labels', native, (node) => moveLabels(node, edited, move));
  if (close) edited = editField(edited, 'state', native, (node) => [respell(node, 'closed')]);
  for (const comment of comments) {
    edited += native(`${/[\r\n]$/.test(edited) ? '' : '\n'}\n${formatComment(comment)}`);
  }
  return encode(edited);
}

function formatComment({ name, time, body, emoji, marker }: FileComment): string {
  const markerLine = marker && [badge(emoji), formatMarker(marker)].filter(Boolean).join(' ');
  return paragraphs(`### @${signature(name)} — ${time}`, markerLine, escapeText(body));
}

function paragraphs(...parts: (string | undefined)[]): string {
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

/** Anything but UTF-16 is handled byte for byte, which also keeps bytes that are not UTF-8. */
function openBytes(bytes: Buffer): {
  text: string;
  spell: (added: string) => string;
  encode: (text: string) => Buffer;
} {
  const encoding = encodingOf(bytes);
  if (encoding === 'utf-8') {
    return {
      text: bytes.toString('latin1'),
      spell: (added) => Buffer.from(added).toString('latin1'),
      encode: (text) => Buffer.from(text, 'latin1'),
    };
  }
  const order = (buffer: Buffer): Buffer => (encoding === 'utf-16be' ? buffer.swap16() : buffer);
  return {
    text: order(Buffer.from(bytes.subarray(0, bytes.length & ~1))).toString('utf16le'),
    spell: (added) => added,
    encode: (text) => order(Buffer.from(text, 'utf16le')),
  };
}

interface Splice {
  from: number;
  to: number;
  text: string;
}

/** `change` gets the field's value, with ranges that count from the start of the file. */
function editField(
  file: string,
  key: string,
  native: (added: string) => string,
  change: (value: Node) => Splice[],
): string {
  const start = file.indexOf('---') + 3;
  const end = start + 1 + file.slice(start).search(/[\r\n](---|\.\.\.)[ \t]*([\r\n]|$)/);
  const yaml = ' '.repeat(start) + file.slice(start, end).replace(/\r(?!\n)/g, '\n');
  const fields = parseDocument(yaml).contents;
  if (!isMap(fields)) return file;
  const pair = (fields.items as Pair<Node, Node | null>[]).find(
    (item) => isScalar(item.key) && item.key.value === key,
  );
  if (!pair?.value) {
    const [at] = fields.range;
    const indent = /[ ]*$/.exec(yaml.slice(0, at))?.[0] ?? '';
    const added = fields.flow
      ? `${file.slice(0, at + 1)}${key}: [], ${file.slice(at + 1)}`
      : `${file.slice(0, end)}${native(`${indent}${key}: []\n`)}${file.slice(end)}`;
    return pair ? file : editField(added, key, native, change);
  }
  return change(pair.value)
    .sort((a, b) => b.from - a.from)
    .reduce((text, cut) => text.slice(0, cut.from) + native(cut.text) + text.slice(cut.to), file);
}

function moveLabels(node: Node, file: string, move: NonNullable<IssueEdit['move']>): Splice[] {
  const label = `status/${move.status}`;
  const items = isSeq(node) && node.items.every(isScalar) ? node.items : [];
  const [first, ...others] = items.filter((item) => hasPrefix(String(item.value), 'status'));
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
  const labels = [...move.labels.filter((name) => !hasPrefix(name, 'status')), label];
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

function respell(node: Node, value: string): Splice {
  const [from = 0, to = 0] = node.range ?? [];
  return { from, to, text: quoted(value, node) };
}

/** A value in the quotes that its neighbour has, or in those that it needs. */
function quoted(value: string, like: Node | undefined): string {
  const style = isScalar(like) ? like.type : undefined;
  if (style === Scalar.QUOTE_SINGLE) return `'${value.replaceAll("'", "''")}'`;
  const isPlain = /^(closed|\w+\/[\w:./-]*\w)$/.test(value);
  return isPlain && style !== Scalar.QUOTE_DOUBLE ? value : JSON.stringify(value);
}
