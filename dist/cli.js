#!/usr/bin/env node
import { runCli } from './index.js';

await runCli(import.meta.dirname);
