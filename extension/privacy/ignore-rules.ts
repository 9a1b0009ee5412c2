import { legacyHookDecode as decode } from '@exodus/bytes/encoding-lite.js';
import type { Files } from './files';
import { IgnoreFile, matchInTime } from './ignore-file';

export const ownIgnoreFile = '.shardscopeignore';

/** So that a git that hangs is not waited for anew for each file. */
const failureLifeMs = 30_000;

interface RuleFile {
  file: IgnoreFile;
  /** What its patterns are relative to. */
  folder: string;
}

/** Git's ignore files and our own. They are read for each question, since word of a change may come late or never. */
export class IgnoreRules {
  private readonly lastRead = new Map<string, IgnoreFile | undefined>();
  private readonly isRepository = memoize((folder) => this.files.exists(`${folder}/.git`));
  private readonly excludesOf = memoize(async (repository) => (await this.files.gitExcludes?.(repository)) ?? []);

  /** `onChanged` is called when an ignore file is found to differ from when it was last read. */
  constructor(
    private readonly files: Files,
    private readonly onChanged?: () => void,
  ) {}

  /** The path of the ignore file that excludes this file. Ours decide first, so they can also let a file back in. */
  async findExcluder(path: string): Promise<string | undefined> {
    const ours = await this.read(foldersAbove(path).map((folder) => ({ folder, path: `${folder}/${ownIgnoreFile}` })));
    const verdict = judge(path, ours) ?? judge(path, await this.gitRules(path));
    return verdict?.isIgnored ? verdict.by : undefined;
  }

  /** The root of the git repository that holds this file. */
  async findRepository(path: string): Promise<string | undefined> {
    for (const folder of foldersAbove(path)) if (await this.isRepository(folder)) return folder;
    return undefined;
  }

  /** A `.gitignore` also counts where there is no repository yet. */
  private async gitRules(path: string): Promise<RuleFile[]> {
    const repository = await this.findRepository(path);
    const folders = foldersAbove(path).filter((folder) => folder.length >= (repository?.length ?? 0));
    const excludes = repository === undefined ? [] : await this.excludesOf(repository);
    return this.read([
      ...folders.map((folder) => ({ folder, path: `${folder}/.gitignore` })),
      ...excludes.map((file) => ({ folder: repository ?? '', path: file })),
    ]);
  }

  private async read(places: { folder: string; path: string }[]): Promise<RuleFile[]> {
    const files = places.map(async ({ folder, path }) => {
      const file = await this.fileAt(path);
      return file ? [{ folder, file }] : [];
    });
    return (await Promise.all(files)).flat();
  }

  private async fileAt(path: string): Promise<IgnoreFile | undefined> {
    const bytes = await this.files.read(path);
    const text = bytes && decode(bytes);
    const [wasRead, earlier] = [this.lastRead.has(path), this.lastRead.get(path)];
    if (wasRead && earlier?.text === text) return earlier;
    const file = text === undefined ? undefined : new IgnoreFile(path, text);
    this.lastRead.set(path, file);
    if (wasRead) this.onChanged?.();
    return file;
  }
}

/**
 * As in git, the first file with an opinion decides, and nothing comes back out of an ignored folder. Unlike in git,
 * a folder that one file ignores stays so if a deeper file lets it in.
 */
function judge(path: string, ruleFiles: RuleFile[]): { isIgnored: boolean; by: string } | undefined {
  const opinionOn = (entry: string): ReturnType<typeof judge> => {
    for (const { folder, file } of ruleFiles) {
      const relative = entry.slice(folder.length + 1);
      const isIgnored = relative === '' ? undefined : file.ignores(relative);
      if (isIgnored !== undefined) return { isIgnored, by: file.path };
    }
    return undefined;
  };
  if (ruleFiles.length === 0) return undefined;
  const entries = [path, ...foldersAbove(path).map((folder) => `${folder}/`)];
  const files = ruleFiles.map(({ file }) => file);
  const opinions = matchInTime(files, () => entries.map(opinionOn));
  return opinions.find((opinion) => opinion?.isIgnored) ?? opinions.find(Boolean);
}

/** The nearest first. The root of a POSIX path is the empty string. */
function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index)).reverse();
}

/** A failure is kept only for a while. */
function memoize<Value>(compute: (key: string) => Promise<Value>): (key: string) => Promise<Value> {
  const known = new Map<string, Promise<Value>>();
  return (key) => {
    const earlier = known.get(key);
    if (earlier) return earlier;
    const value = compute(key);
    known.set(key, value);
    value.catch(() => setTimeout(() => known.delete(key), failureLifeMs).unref());
    return value;
  };
}
