import { execFile, type ExecFileOptions } from 'node:child_process';

/** A program has failed. The message is the end of what it wrote. */
export class ProgramError extends Error {
  constructor(
    message: string,
    readonly log: string,
  ) {
    super(message);
  }
}

/** Runs a program for its standard output. `options.signal` kills it. */
export function capture(
  program: string,
  args: string[],
  options: ExecFileOptions = {},
): { pid: number | undefined; output: Promise<string> } {
  let pid: number | undefined;
  const output = new Promise<string>((resolve, reject) => {
    const settings = { maxBuffer: 2 ** 28, killSignal: 'SIGKILL', ...options, encoding: 'utf8' } as const;
    ({ pid } = execFile(program, args, settings, (error, stdout, stderr) => {
      const log = stdout + stderr;
      const lastWords = options.signal?.aborted ? 'it ran out of time' : log.trim().split('\n').at(-1);
      if (error) reject(new ProgramError(lastWords || error.message, log));
      else resolve(stdout);
    }));
  });
  return { pid, output };
}
