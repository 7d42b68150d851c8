import { afterAll } from '@jest/globals';
import { disposeSandboxes } from './sandbox.js';

afterAll(disposeSandboxes);
