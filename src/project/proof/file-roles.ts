// What a file is for, by the names that tools commonly use.
import { extname } from 'node:path';
import { isCiFile } from '../../support/ci-paths.js';
import { isProseFile } from '../../support/prose-files.js';

const TEST_FOLDER =
  /(?:^|\/)(?:[Tt]ests?|specs?|e2e|testdata|cypress|androidTest|testFixtures|__(?:tests|mocks|snapshots|fixtures)__|\w+\.Tests?)\//;
/** Source is often named like `spec.go`, `pod-spec.ts` or `PodSpec.java`, so most specs go by their folder. */
const TEST_NAME =
  /(?:^|\/)test[_-][^/]*$|(?:^|[/._-])(?:tests?|unittest)\.[^/]*$|\.(?:test-d|(?:e2e-)?spec)\.[^/]*$|_spec\.(?:rb|lua|[jt]s)$|[a-z\d]Tests?\.\w+$|(?:^|\/)conftest\.py$|\.(?:bats|feature|snap|cy\.[jt]sx?)$/;
const DOCS_FOLDER = /^(?:docs?|documentation|examples?)\//;
const GENERATED =
  /^(?:dist|build|out)\/|(?:^|\/)(?:vendor|third_party|node_modules|_*generated_*|\.yarn)\/|[._-](?:min|bundle|gen|generated|pb|pb2|pb2_grpc|g|freezed|[Dd]esigner)\.\w+$|\.(?:lockb?|map)$|(?:^|\/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|\.pnp\.\w+)$/;
const GENERATED_MARK =
  /@generated|\bdo not (?:edit|modify)\b|\bauto-?generated\b|\b(?:automatically|code|file (?:is|was)) generated\b|\bgenerated (?:by|from)\b/i;

/** The languages whose comments and strings can be told from their code, with their extensions. */
const LANGUAGES = {
  bash: 'sh bash',
  cpp: 'c h cc cpp cxx hpp hh',
  csharp: 'cs',
  go: 'go',
  java: 'java',
  javascript: 'js jsx mjs cjs',
  kotlin: 'kt kts',
  php: 'php',
  python: 'py',
  ruby: 'rb',
  rust: 'rs',
  swift: 'swift',
  typescript: 'ts tsx mts cts',
};

const OTHER_CODE =
  /\.(?:scala|groovy|clj[sc]?|exs?|erl|hs|ml|fs|vb|lua|pl|pm|r|jl|dart|zig|nim|cr|d|elm|mm?|vue|svelte|astro|sql|ps1|zsh|fish|sol|cu|pyx|f90|erb|tcl|lisp|el|rkt|gd|asm)$/i;

export type Language = keyof typeof LANGUAGES;

export function isTestFile(path: string): boolean {
  if (isCiFile(path)) return false;
  // A tests folder may hold fixtures of any kind, but a specs folder often holds prose.
  if (isProseFile(path)) return TEST_FOLDER.test(path) && !/(?:^|\/)specs?\/|README/.test(path);
  return TEST_FOLDER.test(path) || TEST_NAME.test(path);
}

export function languageOf(path: string): Language | undefined {
  const extension = extname(path).slice(1);
  return (Object.keys(LANGUAGES) as Language[]).find((name) =>
    LANGUAGES[name].split(' ').includes(extension),
  );
}

/** A program's source, in any language. */
export function isSourceFile(path: string): boolean {
  const isCode = languageOf(path) !== undefined || OTHER_CODE.test(path);
  return isCode && !isTestFile(path) && !DOCS_FOLDER.test(path);
}

export function isGenerated(path: string, text = ''): boolean {
  return GENERATED.test(path) || GENERATED_MARK.test(text.split('\n', 20).join('\n'));
}
