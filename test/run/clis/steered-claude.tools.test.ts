import { testSteering } from './steered-cli.js';

testSteering('claude');
