import type { OwnFolder } from '../job/own-folder.js';

interface Host {
  freeFolder: () => OwnFolder;
  /** Gets the errand's line for the log, if it has one. */
  onEnd: (line: string | undefined) => void;
  /** Outside a shift, whoever starts one waits for it. */
  isAwaited: boolean;
}

/** Work that belongs to no issue, and needs a job's folder but no slot. */
export class Errands {
  private readonly running = new Map<string, { folder: OwnFolder; done: Promise<void> }>();

  constructor(private readonly host: Host) {}

  get folders(): OwnFolder[] {
    return [...this.running.values()].map(({ folder }) => folder);
  }

  has(name: string): boolean {
    return this.running.has(name);
  }

  /** `work` must not throw. */
  async start(
    name: string,
    work: (folder: OwnFolder) => Promise<string | undefined>,
  ): Promise<void> {
    const folder = this.host.freeFolder();
    const done = work(folder).then((line) => {
      this.running.delete(name);
      this.host.onEnd(line);
    });
    this.running.set(name, { folder, done });
    if (this.host.isAwaited) await done;
  }

  async allEnded(): Promise<void> {
    await Promise.all([...this.running.values()].map(({ done }) => done));
  }
}
