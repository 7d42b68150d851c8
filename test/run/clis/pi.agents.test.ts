import { describeRealCli } from './real-cli.js';

describeRealCli('pi');
