import { describeRealCli } from './real-cli.js';

describeRealCli('opencode');
