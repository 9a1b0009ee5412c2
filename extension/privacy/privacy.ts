import { messageOf } from '../errors/errors';
import { withForwardSlashes, type Files } from './files';
import { IgnoreRules } from './ignore-rules';
import { isSecretPath, secretReason } from './secrets';

/** Keystrokes within this time share a verdict, and so do not wait for the disk. */
const verdictLifeMs = 5000;

/** Says which files no model may read. */
export class Privacy {
  readonly ignoreRules: IgnoreRules;
  private readonly verdicts = new Map<string, { time: number; exclusion: Promise<string | undefined> }>();

  /** `onChanged` is called when it finds that an ignore file has changed, and so that earlier verdicts may be wrong. */
  constructor(
    private readonly files: Files,
    onChanged?: () => void,
  ) {
    this.ignoreRules = new IgnoreRules(files, onChanged);
  }

  /** Why the file at this absolute path is excluded, in a sentence. Its text is a matter for `holdsPrivateKey`. */
  exclusionOf(path: string): Promise<string | undefined> {
    const time = performance.now();
    const known = this.verdicts.get(path);
    if (known && time - known.time < verdictLifeMs) return known.exclusion;
    const exclusion = this.judge(withForwardSlashes(path));
    this.verdicts.set(path, { time, exclusion });
    return exclusion;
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
