import { createContext, Script } from 'node:vm';
import ignore, { type Ignore } from 'ignore';

/** For one path against all the ignore files above it. Ordinary ones take a millisecond. */
const matchingSeconds = 2;

/** One ignore file's patterns. Some take hours to match, so they are asked only within `matchInTime`. */
export class IgnoreFile {
  /** A match has begun and not ended. Between two, that means that one had to be given up. */
  isStuck = false;
  private patterns: Ignore | undefined;

  constructor(
    readonly path: string,
    readonly text: string,
  ) {}

  /** Undefined if no pattern matches. */
  ignores(relativePath: string): boolean | undefined {
    this.isStuck = true;
    this.patterns ??= ignore({ allowRelativePaths: true, ignorecase: process.platform !== 'linux' }).add(this.text);
    const { ignored, unignored } = this.patterns.test(relativePath);
    this.isStuck = false;
    return ignored || unignored ? ignored : undefined;
  }
}

/** Runs `match`, which asks these files. Throws if one is too slow, and from then on at once for that file. */
export function matchInTime<Result>(files: IgnoreFile[], match: () => Result): Result {
  const refuseStuck = (): void => {
    const stuck = files.find(({ isStuck }) => isStuck);
    if (!stuck) return;
    const remedy = 'Remove its very long patterns, and those with many **';
    throw new Error(`${stuck.path} cannot be matched within ${matchingSeconds} s. ${remedy}`);
  };
  refuseStuck();
  try {
    return runFor(1000 * matchingSeconds, match);
  } catch (error) {
    refuseStuck();
    throw error;
  }
}

const callWork = new Script('work()');
let context: Record<string, unknown> | undefined;

/** A script's timeout is the only way to interrupt a regular expression. */
function runFor<Result>(timeout: number, work: () => Result): Result {
  return callWork.runInContext(Object.assign((context ??= createContext()), { work }), { timeout }) as Result;
}
