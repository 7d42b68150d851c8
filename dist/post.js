import { runPost } from './index.js';

await runPost(import.meta.dirname);
