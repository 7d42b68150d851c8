// Tells a source file's code from its comments and strings, with highlight.js's grammars.
import { runInNewContext } from 'node:vm';
import type { RootContent } from 'hast';
import bash from 'highlight.js/lib/languages/bash';
import cpp from 'highlight.js/lib/languages/cpp';
import csharp from 'highlight.js/lib/languages/csharp';
import go from 'highlight.js/lib/languages/go';
import java from 'highlight.js/lib/languages/java';
import javascript from 'highlight.js/lib/languages/javascript';
import kotlin from 'highlight.js/lib/languages/kotlin';
import php from 'highlight.js/lib/languages/php';
import python from 'highlight.js/lib/languages/python';
import ruby from 'highlight.js/lib/languages/ruby';
import rust from 'highlight.js/lib/languages/rust';
import swift from 'highlight.js/lib/languages/swift';
import typescript from 'highlight.js/lib/languages/typescript';
import { createLowlight } from 'lowlight';
import type { Language } from './file-roles.js';

// A grammar's patterns can take very long on text that is made for it.
const MAX_LINE_CHARS = 1000;
const MAX_FILE_MS = 5000;

/** One line of a source file. All three texts keep the positions of the characters. */
export interface SourceLine {
  /** With its line end. */
  text: string;
  /** Its comments are spaces. */
  bare: string;
  /** Its strings are `\0` too, and its regular expressions are in characters that mean nothing. */
  code: string;
  /** It belongs to a test that lives in the source file, as Rust's do. */
  isTest: boolean;
}

type Kind = 'code' | 'comment' | 'string' | 'pattern';

/** JSX and tagged templates are embedded languages, which count as strings. */
const embedded = (): { contains: [] } => ({ contains: [] });
const lowlight = createLowlight({
  ...{ bash, cpp, csharp, go, java, javascript, kotlin, php, python, ruby, rust, swift },
  ...{ typescript, xml: embedded, css: embedded, graphql: embedded },
});

/** The grammars miss the string in `'use strict'`, and those in the head of an interface. */
const PLAIN_STRING = /(['"])[\w .:-]*\1/g;
/** Where no pattern has slashes, these are sure. The grammars miss them in parameters and annotations. */
const LEFT_OVER = /\/\/.*|\/\*[^]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"/g;
const LIKE_C = new Set<Language>(['cpp', 'csharp', 'go', 'java', 'kotlin', 'rust']);
/** The grammar knows a here-document only by a word without quotes. */
const QUOTED_HERE = /(?<!<)(<<-? *)(['"])(\w+)\2/g;
/** In `code`: a string that opens a module, a class or a function. */
const DOCSTRING = /(^\s*|(?:^|\n)[ \t]*(?:class\b|def\b|async def\b|\)).*:\s*\n[ \t]*)(\0[\0\n]*)/g;
const RUST_TEST = /^\s*#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?(?:test|rstest|bench)\b)/;
/** After these, a file goes on in something other than its language. */
const ENDS_CODE: Partial<Record<Language, RegExp>> = {
  php: /^(?!(?:#!.*\n)?<\?php)|\?>\s*\S/,
  ruby: /^__END__/m,
};

/** Undefined if that cannot be told for sure. */
export function lex(
  language: Language,
  source: string,
  limitMs = MAX_FILE_MS,
): SourceLine[] | undefined {
  if (source === '') return [];
  const texts = source.split(/(?<=\n)/);
  if (texts.some(({ length }) => length > MAX_LINE_CHARS) || ENDS_CODE[language]?.test(source))
    return undefined;
  let [bare, code] = ['', ''];
  const visit = (node: RootContent, kind: Kind): void => {
    if (node.type === 'element') {
      const inner = kind === 'code' ? kindOf(String(node.properties.className)) : kind;
      for (const child of node.children) visit(child, inner);
    } else if (node.type === 'text') {
      bare += kind === 'comment' ? blank(node.value) : node.value;
      if (kind === 'pattern') code += node.value.replace(/[ -~]/g, disguised);
      else
        code += kind === 'code' ? node.value : blank(node.value, kind === 'comment' ? ' ' : '\0');
    }
  };
  const read = (): void => {
    const text = language === 'bash' ? source.replace(QUOTED_HERE, '$1 $3 ') : source;
    for (const node of lowlight.highlight(language, text).children) visit(node, 'code');
  };
  try {
    // Nothing else in the member runs meanwhile, and only this can end a pattern's search.
    runInNewContext('read()', { read }, { timeout: limitMs });
  } catch {
    // It has run out of time, or of stack.
    return undefined;
  }
  if (language === 'python') {
    const docstrings = code.replace(DOCSTRING, (_, head: string, doc: string) => head + blank(doc));
    bare = blankedLike(bare, code, docstrings);
  }
  if (LIKE_C.has(language)) {
    const mended = code.replace(LEFT_OVER, (it) => blank(it, it.startsWith('"') ? '\0' : ' '));
    [bare, code] = [blankedLike(bare, code, mended), mended];
  }
  if (language.endsWith('script'))
    code = code.replace(PLAIN_STRING, (it) => '\0'.repeat(it.length));
  // A quote that is left over belongs to a string that the grammar has missed. In Rust it marks a lifetime.
  const stray =
    language === 'rust' ? /"/ : language === 'bash' ? /(?<!\\)["']/ : /"|(?<!\d)'|'(?!\d)/;
  if (code.length !== source.length || stray.test(code)) return undefined;
  let at = 0;
  const lines = texts.map((text) => {
    const [from, to] = [at, (at += text.length)];
    return { text, bare: bare.slice(from, to), code: code.slice(from, to), isTest: false };
  });
  if (language === 'rust') markRustTests(lines);
  return lines;
}

function blank(text: string, filler = ' '): string {
  return text.replace(/[^\n]/g, filler);
}

/** `text` with spaces where `after` has new ones against `before`. */
function blankedLike(text: string, before: string, after: string): string {
  if (before === after) return text;
  return text.replace(/[^ ]/g, (it, at: number) => (after[at] === ' ' ? ' ' : it));
}

function kindOf(scope: string): Kind {
  if (scope.startsWith('hljs-comment')) return 'comment';
  if (scope === 'hljs-regexp') return 'pattern';
  return /^(?!hljs-|\w+_$)|^hljs-(?:string|char|subst)/.test(scope) ? 'string' : 'code';
}

/** A character for private use, so that a change to a pattern shows and no flip is made in it. */
function disguised(character: string): string {
  return String.fromCharCode(0xe000 + character.charCodeAt(0));
}

/** From a test's attribute to the end of the item that it is on. */
function markRustTests(lines: SourceLine[]): void {
  let depth: number | undefined;
  for (const line of lines) {
    if (RUST_TEST.test(line.code)) depth ??= 0;
    if (depth === undefined) continue;
    line.isTest = true;
    depth += line.code.split('{').length - line.code.split('}').length;
    if (depth <= 0 && /[;}]\s*$/.test(line.code)) depth = undefined;
  }
}
