import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessAborted } from '../../extension/base/abort';
import { formatTable } from '../../extension/cli/output';
import { messageOf } from '../../extension/errors/errors';
import { capture, ProgramError } from '../../scripts/lib/capture';
import { cliPath } from '../support/cli';
import { TestEngine } from '../support/engine';
import type { Devices } from './rig';

/** A command may take ten minutes, which includes unpacking. */
const phaseSeconds = 560;

export interface Step {
  /** Aborts when the step's time is up. */
  signal: AbortSignal;
  /** An engine of the step's own, which starts at its first call. */
  engine: TestEngine;
  /** Adds to the phase's log. */
  log(text: string): void;
  /** The output of a program, or of our command line. Both are logged. */
  run(program: string, args: string[], cwd?: string): Promise<string>;
  cli(...args: string[]): Promise<string>;
}

/** Runs a phase's steps in turn. Each has a time limit, and none keeps the next from running. */
export class Steps {
  private readonly rows: { name: string; outcome: string; seconds: number; result: string }[] = [];
  private readonly tables: string[] = [];

  constructor(
    private readonly phase: string,
    readonly folder: string,
    private readonly wanted: RegExp,
  ) {
    writeFileSync(this.fileOf('log'), '');
  }

  /** `work` gives a result of one line, or throws. Returns false if it failed. */
  async take(name: string, { env }: Pick<Devices, 'env'>, seconds: number, work: (step: Step) => Promise<string>) {
    if (!this.wanted.test(name)) return true;
    const start = process.uptime();
    const note = (outcome: string, result: string) => {
      this.rows.push({ name, outcome, seconds: Math.round(process.uptime() - start), result });
      this.log(`${outcome}: ${result}`);
      // After each step, so that a phase that is killed leaves what it has.
      writeFileSync(this.fileOf('txt'), this.report());
      writeFileSync(this.fileOf('json'), JSON.stringify({ version: 1, steps: this.rows }));
      return outcome !== 'FAILED';
    };
    console.error(name);
    this.log(`\n=== ${name}`);
    if (start >= phaseSeconds) return note('not run', 'the phase was out of time; name it as the pattern');

    const step = this.begin(Math.min(seconds, phaseSeconds - start));
    const outer = process.env;
    process.env = { ...outer, ...env };
    try {
      return note('passed', await unlessAborted(work(step), step.signal));
    } catch (error) {
      if (error instanceof ProgramError) this.log(error.log);
      return note('FAILED', step.signal.aborted ? 'it ran out of time' : messageOf(error));
    } finally {
      // The next step needs the cards' memory.
      await step.engine.kill();
      process.env = outer;
    }
  }

  /** Adds a table to the report. */
  show(title: string, table: string) {
    this.tables.push(`${title}\n${table}\n`);
  }

  haveFailed() {
    return this.rows.length === 0 || this.rows.some(({ outcome }) => outcome !== 'passed');
  }

  report() {
    const rows = this.rows.map(({ name, outcome, seconds, result }) => [
      name,
      outcome,
      `${seconds}`,
      result.slice(0, 110),
    ]);
    return this.tables.join('') + formatTable([[this.phase, 'outcome', 's', ''], ...rows]);
  }

  private begin(seconds: number): Step & { engine: KillableEngine } {
    const signal = AbortSignal.timeout(Math.ceil(1000 * seconds));
    const log = (text: string) => this.log(text);
    const run = async (program: string, args: string[], cwd?: string) => {
      log([program, ...args].join(' '));
      const output = await capture(program, args, { signal, cwd }).output;
      log(output);
      return output;
    };
    return {
      signal,
      engine: new KillableEngine(),
      log,
      run,
      cli: (...args) => run(process.execPath, [cliPath, ...args]),
    };
  }

  private log(text: string) {
    appendFileSync(this.fileOf('log'), `${text}\n`);
  }

  private fileOf(extension: string) {
    return join(this.folder, `${this.phase}.${extension}`);
  }
}

class KillableEngine extends TestEngine {
  private hasStarted = false;

  constructor() {
    super();
    this.on('started', () => (this.hasStarted = true));
  }

  /** Even in a step that never ends. Work that has outlived its time cannot start it again. */
  async kill() {
    this.call = () => Promise.reject(new Error('The step is over.'));
    if (this.hasStarted) await this.restart();
    this.close();
  }
}
