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
