import { describeRealCli } from './real-cli.js';

describeRealCli('copilot');
