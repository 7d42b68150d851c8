import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { machine } from 'node:os';
import { expect, test } from '@jest/globals';
import which from 'which';
import { runChecks } from '../../../src/run/checks.js';
import { DEFAULT_RULES } from '../../../src/run/sandbox/probe.js';
import { etcPaths } from '../../../src/run/sandbox/toolchains.js';
import { loopbackServer } from '../../helpers/loopback.js';
import { Sandbox } from '../../helpers/sandbox.js';

/** Runs a setup, if there is one, and a check in the folder `app`. Returns what a failure printed. */
async function confined(box, rules, { setup, check, env }) {
  const cwd = box.path('app');
  mkdirSync(cwd, { recursive: true });
  const ctx = box.context();
  ctx.sandbox = {
    ...{ bwrap: which.sync('bwrap'), stateDir: box.path('state'), hidden: [] },
    rules: () => ({ ...DEFAULT_RULES, network: 'listed', ...rules }),
  };
  const place = { cwd, env: { ...box.env, ...env }, reach: { root: cwd, write: [cwd] } };
  const commands = Object.entries({ setup, check })
    .filter(([, command]) => command)
    .map(([kind, command]) => ({ kind, command, timeoutMs: 200_000, ...place }));
  const failure = await runChecks(ctx, commands, { workspace: box.path('workspace') });
  return failure && `${failure.reason}\n${failure.output}`;
}

/** Serves the box's folder `served`, at an address that a sandbox reaches only through its gateway. */
async function registry(box) {
  const serve = ({ url }, response) => {
    const file = box.path(`served${url}`);
    if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  };
  const server = await loopbackServer(serve, '127.0.0.2');
  return { ...server, hosts: [new URL(server.url).host] };
}

test('what `read` and `write` name under ~ is found under HOME, and no more', async () => {
  const box = new Sandbox();
  box.write('home/.npmrc', 'registry=http://127.0.0.1:9/mine/\n');
  for (const path of ['.config/tool/rc', '.config/other', '.m2/settings.xml', '.m2/repository/jar'])
    box.write(`home/${path}`, 'mine');
  box.write('home/out/old', '');
  const rules = { read: ['~/.npmrc', '~/.config/tool', '~/.m2'], write: ['~/out'] };
  const check = `npm config get registry | grep /mine/
    grep mine ~/.config/tool/rc; grep mine ~/.m2/settings.xml; test ! -e ~/.config/other
    touch ~/out/new ~/.config/own; mkdir ~/.m2/repository; echo more >>~/.npmrc || true`;
  expect(await confined(box, rules, { setup: 'grep mine ~/.npmrc', check })).toBeUndefined();
  expect(box.exists('home/out/new')).toBe(true);
  expect(box.read('home/.npmrc')).not.toContain('more');

  const after = 'test ! -L ~/.npmrc; test ! -L ~/out';
  expect(await confined(box, {}, { setup: after })).toBeUndefined();
});

test('a link that a setup has left in its home leads no file of ours outside', async () => {
  const box = new Sandbox();
  box.write('home/.tool/rc', 'mine');
  box.write('outside/rc', 'canary');
  const setup = `ln -s ${box.path('outside')} ~/.tool`;
  expect(await confined(box, {}, { setup })).toBeUndefined();
  const rules = { read: ['~/.tool/rc'] };
  expect(await confined(box, rules, { setup: 'grep mine ~/.tool/rc' })).toBeUndefined();
  expect(box.read('outside/rc')).toBe('canary');
});

test("Yarn's own variables lead to the gateway, and Node is told to heed the usual ones", async () => {
  const box = new Sandbox();
  const { url, hosts } = await registry(box);
  box.write('served/left-pad', '{}');
  const check = `test "$NODE_USE_ENV_PROXY" = 1
    for proxy in "$YARN_HTTP_PROXY" "$YARN_HTTPS_PROXY"; do curl -fpx "$proxy" ${url}/left-pad; done`;
  expect(await confined(box, { hosts }, { check })).toBeUndefined();
});

test('output stays blocking after a request, as Python fails on a full pipe that is not', async () => {
  const box = new Sandbox();
  const { url, hosts } = await registry(box);
  const check = `curl -s ${url}; curl -s ${url}
    for fd in 1 2; do test $(( $(sed -n 's/^flags://p' /proc/$$/fdinfo/$fd) & 04000 )) = 0; done`;
  expect(await confined(box, { hosts }, { check })).toBeUndefined();
});

test.each(['listed', 'open'])(
  'Maven fetches into its own home, on a network that is %s',
  async (network) => {
    const box = new Sandbox();
    const { url, hosts } = await registry(box);
    const id = '<groupId>test</groupId><artifactId>base</artifactId><version>1</version>';
    const pom = (text) =>
      `<project><modelVersion>4.0.0</modelVersion>${text}<packaging>pom</packaging></project>`;
    box.write('served/test/base/1/base-1.pom', pom(id));
    box.write('app/pom.xml', pom(`<parent>${id}</parent><artifactId>app</artifactId>`));
    const mirror = `<mirror><id>all</id><mirrorOf>*</mirrorOf><url>${url}</url></mirror>`;
    box.write('app/settings.xml', `<settings><mirrors>${mirror}</mirrors></settings>`);
    const check = `mvn -q -gs settings.xml validate; test -e ~/.m2/repository/test/base/1/base-1.pom`;
    // Java would ask no proxy for an address on loopback.
    const env = { MAVEN_OPTS: '-Dhttp.nonProxyHosts= -XX:TieredStopAtLevel=1' };
    expect(await confined(box, { network, hosts }, { check, env })).toBeUndefined();
  },
);

test("the machine's settings for pip and npm are shown, unless they hold a login", () => {
  const box = new Sandbox();
  const open = box.write('etc/pip.conf', '[global]\nbreak-system-packages = true\n');
  box.write('etc/xdg/pip/pip.conf', '[global]\nindex-url = https://me:canary@mirror.test/\n');
  box.write('etc/npmrc', '//mirror.test/:_authToken=canary\n');
  expect(etcPaths(box.path('etc')).filter(existsSync)).toEqual([open]);
});

test("rustup installs a pinned version in the sandbox's home, and still has the machine's", async () => {
  const box = new Sandbox();
  const { url, hosts, requests } = await registry(box);
  const rustc = (path, says) => box.write(`${path}/bin/rustc`, `#!/bin/sh\necho ${says}\n`, 0o755);
  box.write('home/.rustup/settings.toml', 'version = "12"\ndefault_toolchain = "mine"\n');
  rustc('home/.rustup/toolchains/mine', 'installed');
  box.write('app/rust-toolchain.toml', '[toolchain]\nchannel = "1.70.0"\n');

  rustc('served/rustc/rustc', 'pinned');
  box.write('served/rustc/rustc/manifest.in', 'file:bin/rustc\n');
  box.write('served/rustc/components', 'rustc\n');
  box.write('served/rustc/rust-installer-version', '3\n');
  await box.spawn('tar', ['czf', 'rustc.tar.gz', 'rustc'], { cwd: 'served' }).done;
  const hash = (path) =>
    createHash('sha256')
      .update(readFileSync(box.path(path)))
      .digest('hex');
  const target = `${machine()}-unknown-linux-gnu`;
  const pkg = (name) => `[pkg.${name}]\nversion = "1.70.0"\n[pkg.${name}.target.${target}]
    available = true\nurl = "${url}/rustc.tar.gz"\nhash = "${hash('served/rustc.tar.gz')}"\n`;
  const manifest = box.write(
    'served/dist/channel-rust-1.70.0.toml',
    `manifest-version = "2"\ndate = "2023-06-01"\n${pkg('rustc')}${pkg('rust')}
     components = [{ pkg = "rustc", target = "${target}" }]\n`,
  );
  box.write(`${manifest}.sha256`, hash(manifest));

  const env = { RUSTUP_DIST_SERVER: url, RUSTUP_UPDATE_ROOT: url };
  const setup = 'rustup toolchain install; rustc | grep pinned';
  const check = 'rustc | grep pinned; cd /tmp; rustc | grep installed';
  expect(await confined(box, { hosts }, { setup, check, env })).toBeUndefined();
  expect(requests.filter((request) => request.url.endsWith('.gz'))).toHaveLength(1);
  expect(readdirSync(box.path('home/.rustup/toolchains'))).toEqual(['mine']);
});
