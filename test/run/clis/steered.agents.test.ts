import { testSteering } from './steered-cli.js';

for (const name of ['codex', 'gemini', 'opencode', 'copilot', 'pi']) testSteering(name);
