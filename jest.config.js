const project = (displayName, testMatch, ignored = []) => ({
  displayName,
  preset: 'ts-jest/presets/default-esm',
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  roots: ['<rootDir>/test'],
  testMatch: [testMatch],
  testPathIgnorePatterns: ignored,
  setupFilesAfterEnv: ['<rootDir>/test/helpers/setup.ts'],
});

export default {
  // Tests mostly wait on child processes, so more workers than cores still pays.
  maxWorkers: 3,
  testTimeout: 120_000,
  projects: [
    project('core', '**/*.test.ts', ['\\.(tools|ralph)\\.test\\.ts$']),
    project('tools', '**/*.tools.test.ts'),
    project('ralph', '**/*.ralph.test.ts'),
  ],
};
