import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { dirname } from 'node:path';
import type { Action } from './operations';
import { withinDeadline } from './waiting';
import type { Outcome, Workspace } from './window/messages';

/** The compilers' records grow for as long as functions turn hot, and in a small heap would pass for a leak. */
const execArgv = ['--no-opt', '--no-sparkplug', '--no-lazy-feedback-allocation'];

/** A window, whose process starts with its first action, and again after it has been closed or killed. */
export class Window {
  /** Of the latest action. */
  outcome: Outcome | undefined;
  private child: ChildProcess | undefined;
  lastOpen: string | undefined;

  constructor(
    readonly name: string,
    private readonly script: string,
    private readonly workspace: Workspace,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  get pid(): number {
    return (this.child ??= this.start()).pid!;
  }

  /** Undefined if the window is killed meanwhile. */
  async perform(action: Action): Promise<Outcome | undefined> {
    const child = (this.child ??= this.start());
    const settled = new AbortController();
    const crash = async () => {
      await once(child, 'close', settled);
      if (!child.killed) throw new Error(`${this.name} has crashed, at ${JSON.stringify(action)}.`);
    };
    const answer = Promise.race([once(child, 'message', settled).then(([outcome]) => outcome as Outcome), crash()]);
    child.send(action, () => undefined);
    this.outcome =
      (await withinDeadline(`${this.name} to finish ${JSON.stringify(action)}`, answer).finally(() =>
        settled.abort(),
      )) ?? undefined;
    this.lastOpen = this.outcome?.saved?.id ?? this.lastOpen;
    return this.outcome;
  }

  close(): Promise<void> {
    return this.end((child) => child.disconnect());
  }

  kill(): Promise<void> {
    return this.end((child) => child.kill('SIGKILL'));
  }

  private async end(how: (child: ChildProcess) => void) {
    const { child } = this;
    this.child = undefined;
    if (!child) return;
    how(child);
    await withinDeadline(`${this.name} to close`, once(child, 'exit'));
  }

  private start(): ChildProcess {
    const workspace = JSON.stringify({ ...this.workspace, lastOpen: this.lastOpen });
    // Through a pipe, since a limit on the size of files would also hold for a file that it inherits.
    const child = fork(this.script, [workspace], {
      cwd: dirname(this.script),
      execArgv,
      env: this.env,
      silent: true,
    });
    child.stderr!.on('data', (text) => process.stderr.write(text));
    return child;
  }
}
