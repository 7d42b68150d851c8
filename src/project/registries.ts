// A setup need not reach the hosts from which a new package comes: a project may have no dependency
// yet, or install straight from its lockfile. So each package manager fetches one small package,
// from wherever the project has pointed it, and the gateway notes the hosts.
import { posix } from 'node:path';
import type { Git } from '../support/git/git.js';
import { filesOf } from './manifests.js';

const MAX_QUERIES = 20;
const OTHERS_CODE = /(?:^|\/)(?:node_modules|vendor|third_party|testdata|_*fixtures?_*)\//;

interface Manager {
  /** The names of the files that show it is used in a folder. */
  signs: RegExp;
  /** Runs in that folder. `$tmp` is an empty one. */
  query: string;
}

interface Ecosystem {
  /** The first that has a sign is the one in use. */
  managers: Manager[];
  /** The files that can name a registry. */
  settings?: RegExp;
}

const SCOPES = `for scope in $(sed -n 's/^\\(@[a-z0-9._-]*\\):registry.*/\\1/p' .npmrc ~/.npmrc); do npm view --fetch-retries=0 "$scope/ms"; done`;
const WHEEL = '--no-deps --only-binary :all: -r "$tmp/wanted"';
const UV = `uv pip install --target "$tmp/got" ${WHEEL}`;
const PIP = `python3 -m pip download --retries 0 --disable-pip-version-check -d "$tmp/got" ${WHEEL}`;
const WANTED = `{ grep -hE '^(-i|--index-url|--extra-index-url)[ =]' requirements*.txt; echo six; } >"$tmp/wanted"`;
const CRATE = `[package]\\nname="q"\\nversion="0.0.0"\\n[lib]\\npath="q.rs"\\n[dependencies]\\nitoa="=1.0.1"\\n`;

const ECOSYSTEMS: Ecosystem[] = [
  {
    managers: [
      { signs: /^pnpm-(lock|workspace)\.yaml$/, query: `pnpm store add ms; ${SCOPES}` },
      { signs: /^\.yarnrc\.yml$/, query: 'yarn npm info ms' },
      { signs: /^(yarn\.lock|\.yarnrc)$/, query: `yarn npm info ms || yarn info ms; ${SCOPES}` },
      { signs: /^(bun\.lockb?|bunfig\.toml)$/, query: 'bun add --dry-run --no-cache ms' },
      {
        signs: /^(package\.json|\.npmrc)$/,
        query: `npm cache add --fetch-retries=0 --no-update-notifier ms; ${SCOPES}`,
      },
    ],
    settings: /^(\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|pnpm-workspace\.yaml)$/,
  },
  {
    managers: [
      { signs: /^uv\.(lock|toml)$/, query: `${WANTED}; ${UV}` },
      { signs: /^poetry\.(lock|toml)$/, query: 'poetry add --no-interaction six@latest' },
      { signs: /^pdm\.(lock|toml)$/, query: 'pdm add --no-self six' },
      {
        signs: /^(pyproject\.toml|setup\.py|requirements[^/]*\.txt)$/,
        query: `${WANTED}; if python3 -m pip --version; then ${PIP}; else ${UV}; fi`,
      },
    ],
    settings: /^(pyproject\.toml|(uv|poetry|pdm)\.toml|requirements[^/]*\.txt)$/,
  },
  {
    managers: [
      {
        signs: /^go\.mod$/,
        // Outside the module, go.sum cannot spare the checksum database. `direct` would open a code host.
        query: `cd "$tmp"; proxy=$(go env GOPROXY | sed -E 's/(^|[,|])direct.*//'); GOPROXY=\${proxy:-off} go mod download golang.org/x/sync@v0.1.0`,
      },
    ],
  },
  {
    managers: [
      {
        signs: /^(Cargo\.toml|\.cargo\/config(\.toml)?)$/,
        query: `printf '${CRATE}' >"$tmp/Cargo.toml"; CARGO_NET_RETRY=0 cargo fetch --manifest-path "$tmp/Cargo.toml"`,
      },
    ],
    settings: /^\.cargo\//,
  },
  {
    managers: [
      {
        signs: /^pom\.xml$/,
        query: `$([ -x mvnw ] && echo ./mvnw || echo mvn) -B -q -N dependency:get -Dtransitive=false -Dartifact=org.opentest4j:opentest4j:1.3.0:pom`,
      },
    ],
    settings: /^pom\.xml$/,
  },
];

const SIGNS = ECOSYSTEMS.flatMap(({ managers }) => managers.map(({ signs }) => signs));
const ANY_SIGN = new RegExp(`(?:^|/)(?:${SIGNS.map(({ source }) => source.slice(1)).join('|')})`);

interface RegistryQuery {
  /** Relative to the checkout. */
  folder: string;
  query: string;
  /** The paths of the files that may change where it goes. */
  settings: string[];
}

/** One query for each package of a commit that is not part of another, or has settings of its own. */
export async function registryQueries(git: Git, commit: string): Promise<RegistryQuery[]> {
  const byFolder = new Map<string, string[]>();
  for (const path of await filesOf(git, commit, ANY_SIGN)) {
    if (OTHERS_CODE.test(path)) continue;
    const folder = posix.dirname(path).replace(/(^|\/)\.cargo$/, '') || '.';
    byFolder.set(folder, [...(byFolder.get(folder) ?? []), posix.relative(folder, path)]);
  }
  const found: (RegistryQuery & { ecosystem: Ecosystem })[] = [];
  for (const [folder, names] of [...byFolder].sort(([a], [b]) => depthOf(a) - depthOf(b))) {
    for (const ecosystem of ECOSYSTEMS) {
      const own = ecosystem.managers.find(({ signs }) => names.some((name) => signs.test(name)));
      if (!own || found.length === MAX_QUERIES) continue;
      const outer = found.findLast((it) => it.ecosystem === ecosystem && holds(it.folder, folder));
      const settings = names.filter((name) => ecosystem.settings?.test(name));
      if (outer && settings.length === 0) continue;
      // A workspace's package has no lockfile to say which manager it is under.
      const { query } = outer && own === ecosystem.managers.at(-1) ? outer : own;
      found.push({
        ecosystem,
        folder,
        query,
        settings: settings.map((it) => posix.join(folder, it)),
      });
    }
  }
  return found.map(({ folder, query, settings }) => ({ folder, query, settings }));
}

function depthOf(folder: string): number {
  return folder === '.' ? 0 : folder.split('/').length;
}

function holds(outer: string, inner: string): boolean {
  return outer === '.' || inner.startsWith(`${outer}/`);
}
