import { runConfined } from './index.js';

await runConfined(import.meta.dirname);
