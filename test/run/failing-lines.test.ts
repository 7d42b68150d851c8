import { FailingLines } from '../../src/run/failing-lines.js';

const noise = (count) =>
  Array.from({ length: count }, (_, index) => `ok ${index} passes as it should`);

function shown(lines) {
  const failing = new FailingLines();
  for (const line of lines) failing.take(line);
  return failing.before(lines.slice(-60), (text) => text.replaceAll('hunter2', '***'));
}

test.each([
  ['node:test', ['not ok 7 - adds', '  expected: 3'], 'expected: 3'],
  ['jest', ['  \u001b[31m● cart › adds\u001b[0m', '', '    Expected: 3'], 'Expected: 3'],
  ['pytest', ['______ test_adds ______', 'E   assert 4 == 3'], 'assert 4 == 3'],
  ['cargo', ['---- tests::adds stdout ----', '  left: 4'], 'left: 4'],
  ['go test -v', ['    cart_test.go:9: got 4, want 3', '--- FAIL: TestAdds'], 'got 4, want 3'],
  ['tsc', ["src/cart.ts(3,1): error TS2322: Type 'string'"], 'TS2322'],
])('finds a failure of %s among thousands of passing lines', (_, failure, cause) => {
  const text = shown([...noise(3000), ...failure, ...noise(3000), '1 failed']);
  expect(text).toContain(cause);
  expect(text).toMatch(/1 failed$/);
  expect(text.length).toBeLessThan(6000);
});

test('masks secrets in the lines that it picks', () => {
  expect(shown(['Error: login: hunter2', ...noise(3000)])).toContain('Error: login: ***');
});

const goLog = (count, text = 'step') =>
  Array.from({ length: count }, (_, index) => `    cart_test.go:7: ${text} ${index}`);
const goPasses = (count) =>
  Array.from({ length: count }, (_, index) => [
    `=== RUN   TestOk${index}`,
    ...goLog(3, 'fine'),
    'Error: fine: as expected',
    `--- PASS: TestOk${index} (0.00s)`,
  ]).flat();
const WANT = ['    cart_test.go:9: got 4', '        want 3'];

test.each([
  ['with -v', ['=== RUN   TestAdds', ...goLog(500), ...WANT, '--- FAIL: TestAdds (0.00s)']],
  ['without -v', ['--- FAIL: TestAdds (0.00s)', ...goLog(500), ...WANT]],
  [
    'in parallel subtests',
    [
      ...['=== CONT  TestAdds/a', ...WANT, '=== CONT  TestAdds/b', ...goLog(500, 'fine')],
      ...['--- FAIL: TestAdds (0.00s)', '    --- PASS: TestAdds/b (0.00s)'],
      '    --- FAIL: TestAdds/a (0.00s)',
    ],
  ],
])("shows what a failing Go test logs %s, and no passing one's", (_, failure) => {
  const text = shown([...goPasses(500), ...failure, ...goPasses(500), ...noise(60)]);
  expect(text).toMatch(/--- FAIL: TestAdds[^]*got 4\n +want 3/);
  expect(text).not.toContain('fine');
});

test('names each failing Go test, however much the earlier ones log', () => {
  const failures = Array.from({ length: 40 }, (_, index) => [
    `--- FAIL: Test${index} (0.00s)`,
    ...goLog(50),
  ]);
  const text = shown([...failures.flat(), 'FAIL', ...noise(3000)]);
  expect(text.match(/--- FAIL/g)).toHaveLength(40);
  expect(text.length).toBeLessThan(6000);
});

test('shows the log of a Go test that crashes, and the crash', () => {
  const crash = ['=== RUN   TestAdds', ...WANT, 'panic: boom'];
  expect(shown([...goPasses(500), ...crash, ...noise(3000)])).toMatch(/want 3[^]*panic: boom/);
});

test('errors that passing tests print do not crowd out a failure', () => {
  const logged = noise(500).flatMap((line) => ['Error: refused: as expected', line]);
  const text = shown([...logged, 'not ok 7 - adds', '  expected: 3', ...noise(3000)]);
  expect(text).toContain('not ok 7 - adds\n  expected: 3');
});
