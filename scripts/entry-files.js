/** The small files in dist/ that Node starts. Each calls one export of the shared bundle. */
export const entryFiles = {
  'cli.js': entry('runCli', '#!/usr/bin/env node\n'),
  'action.js': entry('runAction'),
  'post.js': entry('runPost'),
  'confined.js': entry('runConfined'),
};

function entry(name, shebang = '') {
  return `${shebang}import { ${name} } from './index.js';\n\nawait ${name}(import.meta.dirname);\n`;
}
