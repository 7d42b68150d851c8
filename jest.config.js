// Jest loads every module anew for each test file. These libraries have many, so they come as one.
const JOINED = `/node_modules/(${[
  'zod/index',
  'yaml/dist/index',
  'graphql/index',
  'ajv/dist/ajv',
].join('|')})\\.js$`;

const project = (displayName, testMatch, ignored = []) => ({
  displayName,
  transform: { [`\\.ts$|${JOINED}`]: '<rootDir>/test/helpers/transform.js' },
  transformIgnorePatterns: [`^(?!.*${JOINED}).*/node_modules/`],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  roots: ['<rootDir>/test'],
  testMatch: [testMatch],
  testPathIgnorePatterns: ignored,
  testEnvironment: '<rootDir>/test/helpers/environment.js',
  setupFilesAfterEnv: ['<rootDir>/test/helpers/setup.ts'],
});

export default {
  // Tests mostly wait on child processes, so more workers than cores still pays.
  maxWorkers: 4,
  // Starting a process takes longer the more memory its parent has, and modules are never freed.
  workerIdleMemoryLimit: '150MB',
  testSequencer: '<rootDir>/test/helpers/sequencer.js',
  // Only for a test that hangs. A busy machine must not reach it.
  testTimeout: 300_000,
  projects: [
    project('core', '**/*.test.ts', ['\\.(long|storm|tools|agents|ralph)\\.test\\.ts$']),
    project('long', '**/*.long.test.ts'),
    project('storm', '**/*.storm.test.ts'),
    project('tools', '**/*.tools.test.ts'),
    project('agents', '**/*.agents.test.ts'),
    project('ralph', '**/*.ralph.test.ts'),
  ],
};
