import { messageOf } from '../protocol/errors';
import { withForwardSlashes, type Files } from './files';
import { IgnoreRules } from './ignore-rules';
import { isSecretPath, secretReason } from './secrets';

/** Says which files no model may read, as they were when it was first asked about each. */
export class Privacy {
  readonly ignoreRules: IgnoreRules;
  private readonly verdicts = new Map<string, Promise<string | undefined>>();

  constructor(private readonly files: Files) {
    this.ignoreRules = new IgnoreRules(files);
  }

  /** Why the file at this absolute path is excluded, in a sentence. Its text is a matter for `holdsPrivateKey`. */
  exclusionOf(path: string): Promise<string | undefined> {
    const verdict = this.verdicts.get(path) ?? this.judge(withForwardSlashes(path));
    this.verdicts.set(path, verdict);
    return verdict;
  }

  private async judge(given: string): Promise<string | undefined> {
    const paths = new Set([given, (await this.files.resolve?.(given)) ?? given]);
    if ([...paths].some(isSecretPath)) return secretReason;
    try {
      for (const path of paths) {
        const excluder = await this.ignoreRules.findExcluder(path);
        if (excluder !== undefined) return `This file is excluded by ${excluder}.`;
      }
      return undefined;
    } catch (error) {
      return `This file is left out, because the ignore rules above it cannot be used (${messageOf(error)}).`;
    }
  }
}
