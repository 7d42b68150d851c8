import { githubServer } from '../hosts/github/server.js';
import type { Context } from '../support/context.js';
import type { Checkout } from '../team/team.js';
import { repositoryOf } from './locate.js';
import { link, type Markdown, md } from './markdown.js';

/** Links to the pages of a team repo. Where its home is not on GitHub, each is just its label. */
export class Links {
  private readonly root: string | undefined;
  private readonly branch: string;

  /** Or to those of any other repo. */
  constructor(ctx: Context, of: Checkout | { repository: string; branch: string }) {
    const { repository, branch } =
      'home' in of ? { repository: repositoryOf(ctx, of), branch: of.home.branch } : of;
    this.root = repository && `${githubServer(ctx.env)}/${repository}`;
    this.branch = encodePath(branch);
  }

  page(label: string, path: string): Markdown {
    return this.root === undefined ? md`${label}` : link(label, `${this.root}/${path}`);
  }

  commit(id: string): Markdown {
    return this.page(id.slice(0, 7), `commit/${id}`);
  }

  workflow(name: 'Manage' | 'Launch'): Markdown {
    return this.page(name, `actions/workflows/${name.toLowerCase()}.yml`);
  }

  branchNamed(branch: string): Markdown {
    return this.page(branch, `tree/${encodePath(branch)}`);
  }

  /** GitHub's editor, with a new file filled in. */
  newFile(path: string, text: string): Markdown {
    // With + for a space, a workflow stays below the 8 kB that GitHub takes of a URL.
    const query = new URLSearchParams({ filename: path, value: text }).toString();
    return this.page(path, `new/${this.branch}?${query}`);
  }

  editFile(path: string): Markdown {
    return this.page(path, `edit/${this.branch}/${encodePath(path)}`);
  }
}

function encodePath(path: string): string {
  return path.split('/').map(encodeURIComponent).join('/');
}
