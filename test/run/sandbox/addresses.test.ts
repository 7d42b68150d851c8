import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { parse } from 'yaml';
import {
  describeRefused,
  openedPorts,
  refusalOfAddresses,
  refusalOfName,
  targetIn,
} from '../../../src/run/sandbox/addresses.js';
import { sandboxOf, sandboxSchema } from '../../../src/team/sandbox-config.js';
import { proxyFor } from '../../../src/run/sandbox/dial.js';
import { DEFAULT_RULES } from '../../../src/run/sandbox/probe.js';

afterEach(() => jest.restoreAllMocks());

const PUBLIC = '93.184.216.34';

/** Judges as the gateway does, with what a name resolves to given. Nothing here opens a socket. */
function refusal(authority, resolved?, more = {}) {
  const rules = { ...DEFAULT_RULES, ...more };
  const target = targetIn(authority, 443);
  const own = ['8.8.4.4'];
  return (
    refusalOfName(rules, target) ??
    refusalOfAddresses(rules, target, { resolved: resolved ?? [target.host], own })
  );
}

describe('the public network', () => {
  test.each([PUBLIC, '[2606:4700::1111]', '172.32.0.1'])('reaches %s', (address) => {
    expect(refusal(address)).toBeUndefined();
  });

  test.each([
    ...['127.0.0.1', '127.9.9.9', 'localhost', 'LOCALHOST.', '[::1]', '[::ffff:127.0.0.1]'],
    ...['2130706433', '0x7f.1', '0177.0.0.1'],
  ])('refuses this machine as %s, and names the key', (address) => {
    expect(refusal(`${address}:5432`)).toBe(
      'it is this machine. To allow it, add 5432 to sandbox.ports',
    );
  });

  test.each([
    ...['0.0.0.0', '10.1.2.3', '172.16.0.1', '192.168.1.1', '100.64.0.1', '198.18.0.1'],
    ...['224.0.0.1', '255.255.255.255', '168.63.129.16', '169.254.169.254', '8.8.4.4', '127.0.0.1'],
    ...[
      '::',
      '::1',
      'fd00:ec2::254',
      'fe80::1',
      '::ffff:10.0.0.1',
      '64:ff9b::a00:1',
      '2002:a00:1::',
    ],
  ])('refuses a name that also resolves to %s', (address) => {
    expect(refusal('example.com', [PUBLIC, address])).toMatch(/add \S+ to sandbox\.hosts$/);
  });

  test('refuses a name that does not resolve, since it cannot tell', () => {
    expect(refusal('example.com', [])).toMatch(/does not resolve/);
  });

  test('reaches a private registry that is listed, but no link-local address behind a name', () => {
    const rules = { hosts: ['registry.corp'] };
    expect(refusal('registry.corp', ['10.0.0.5'], rules)).toBeUndefined();
    expect(refusal('registry.corp', ['169.254.169.254'], rules)).toMatch(/link-local/);
  });
});

describe('the listed network', () => {
  const rules = { network: 'listed', hosts: ['Example.com', '*.npm.test', 'db.test:5432'] };

  test.each(['example.com', 'EXAMPLE.com.:80', 'a.b.npm.test', 'db.test:5432'])(
    'reaches %s',
    (authority) => expect(refusal(authority, [PUBLIC], rules)).toBeUndefined(),
  );

  test.each(['www.example.com', 'example.com.evil.test', 'evilnpm.test', 'npm.test', 'db.test:22'])(
    'refuses %s without looking it up',
    (authority) => {
      expect(refusalOfName({ ...DEFAULT_RULES, ...rules }, targetIn(authority, 443))).toMatch(
        /^it is not listed\. To allow it, add \S+ to sandbox\.hosts$/,
      );
    },
  );
});

describe("the project's network", () => {
  const rules = { network: 'project', hosts: ['docs.test'], known: ['registry.test:443'] };

  test.each(['registry.test', 'REGISTRY.test.', 'docs.test'])('reaches %s', (authority) =>
    expect(refusal(authority, [PUBLIC], rules)).toBeUndefined(),
  );

  test.each(['other.test', 'data.registry.test', 'registry.test:22', PUBLIC])(
    'refuses %s without looking it up',
    (authority) => {
      expect(refusalOfName({ ...DEFAULT_RULES, ...rules }, targetIn(authority, 443))).toMatch(
        /default branch\. To allow it, add \S+ to sandbox\.hosts$/,
      );
    },
  );

  test('refuses a known name that has come to stand for a private address', () => {
    expect(refusal('registry.test', ['10.0.0.5'], rules)).toMatch(/private address/);
  });
});

test("refused hosts are named with a line that allows them, but never a cloud's metadata", () => {
  const refused = ['a.test:443', 'a.test:80', 'b.test:8443', '[2001:db8::1]:443', '127.0.0.1:5432'];
  expect(describeRefused([...refused, '169.254.169.254:80', '`@all`:80'], sandboxOf({}))).toMatch(
    /^[^@]*`169.254.169.254:80`[^@]*`sandbox: { hosts: \['a.test', 'b.test:8443', '\[2001:db8::1]:443'], ports: \[5432] }`$/,
  );
  expect(describeRefused([], sandboxOf({}))).toBeUndefined();
});

test.each([
  'required',
  { mode: 'auto', network: 'listed', hosts: ['*.b.test'], read: ["~/o'neil"], memory_mb: 500 },
])('that line, pasted over `sandbox: %j`, loosens nothing else', (sandbox) => {
  const before = sandboxOf({ sandbox: sandboxSchema.parse(sandbox) });
  const line = /`(sandbox: .*)`/.exec(describeRefused(['a.test:443'], before))[1];
  expect(sandboxSchema.parse(parse(line).sandbox)).toEqual({
    ...before,
    hosts: [...before.hosts, 'a.test'],
  });
});

test.each(['', 'a b:1', 'user@example.com:443', 'example.com/x:443', 'example.com:99999'])(
  "'%s' is no target",
  (text) => expect(targetIn(text, 443)).toBeUndefined(),
);

test('a listed port of localhost is opened as those of `ports` are', () => {
  const rules = { ...DEFAULT_RULES, hosts: ['localhost:4873', 'example.com:1'], ports: [5432] };
  expect(openedPorts(rules)).toEqual([5432, 4873]);
});

test.each([
  ['example.com', 'http://proxy.corp:3128/'],
  ['git.corp', undefined],
  ['sub.other.test', undefined],
  ['localhost', undefined],
])("the operator's proxy for %s is %s", (host, expected) => {
  jest.replaceProperty(process, 'env', {
    HTTPS_PROXY: 'proxy.corp:3128',
    no_proxy: 'other.test, .corp',
  });
  expect(proxyFor(new URL(`https://${host}`))?.href).toBe(expected);
});
