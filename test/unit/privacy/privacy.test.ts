import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { localFiles } from '../../../extension/privacy/files';
import { Privacy } from '../../../extension/privacy/privacy';
import { holdsPrivateKey, isSecretPath } from '../../../extension/privacy/secrets';

let root: string;
beforeEach(() => void (root = realpathSync(mkdtempSync(join(tmpdir(), 'shardscope-privacy-')))));
afterEach(() => rmSync(root, { recursive: true }));

function write(files: Record<string, string | Buffer>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}
const git = (...args: string[]) => execFileSync('git', ['-C', root, ...args], { stdio: 'ignore' });
const exclusionOf = (path: string) => new Privacy(localFiles).exclusionOf(join(root, path));

describe('secrets', () => {
  it.each([
    '.env',
    '/app/.env.local',
    'C:\\app\\prod.ENV',
    '/a/tls.key',
    '/a/tls.key.bak',
    '/h/.ssh/config',
    '/h/.docker/config.json',
    '/a/secrets.yaml',
    'id_rsa',
  ])('include %s', (path) => expect(isSecretPath(path)).toBe(true));

  it.each(['/src/environment.ts', '/src/secrets.ts', '/src/keyboard.c', '/.venv/a.py'])('do not include %s', (path) =>
    expect(isSecretPath(path)).toBe(false),
  );

  const header = ['-----BEGIN', 'RSA PRIVATE KEY-----'].join(' ');
  it.each([
    [`a\n${header}\n`, true],
    [`key: |\n  ${header}\n`, true],
    [`{"private_key": "${header}\\n${'A'.repeat(64)}"}`, true],
    [`if (line === '${header}') parse();`, false],
  ])('are recognised in %j: %s', (text, expected) => expect(holdsPrivateKey(text)).toBe(expected));

  it('are recognised behind a link', async () => {
    write({ '.env': '' });
    symlinkSync('.env', join(root, 'notes.txt'));
    expect(await exclusionOf('notes.txt')).toContain('secrets');
  });
});

describe('ignore files', () => {
  it('exclude what git ignores', async () => {
    git('init');
    git('config', 'core.excludesFile', join(root, 'mine'));
    write({
      '.gitignore': '\uFEFF*.log\r\n!keep.log\r\n/top.ts\r\nbuild/\r\n# note.ts\r\ndocs/**/draft*\r\n',
      'sub/.gitignore': '!debug.log\nlocal.ts\n',
      'build/.gitignore': '!wanted.ts\n',
      '.git/info/exclude': 'scratch.ts\n',
      mine: '*.mine\n',
    });
    const names = ['a.ts', 'a.log', 'keep.log', 'debug.log', 'top.ts', 'local.ts', 'wanted.ts', 'note.ts', 'build'];
    const paths = ['', 'sub/', 'sub/deep/', 'build/', 'sub/build/', 'docs/a/', 'é ñ/']
      .flatMap((folder) => [...names, 'scratch.ts', 'a.mine', 'draft.md', '...'].map((name) => folder + name))
      .filter((path) => path !== 'build');
    const byGit = spawnSync('git', ['-C', root, 'check-ignore', '-z', '--stdin'], { input: paths.join('\0') });
    const privacy = new Privacy(localFiles);
    const verdicts = await Promise.all(paths.map((path) => privacy.exclusionOf(join(root, path))));
    const excluded = paths.filter((_, index) => verdicts[index]);
    expect(excluded).toEqual(byGit.stdout.toString().split('\0').filter(Boolean));
    expect(excluded.length).toBeGreaterThan(40);
  });

  it('of git end at the root of a repository, and ours do not', async () => {
    write({ '.gitignore': '*', '.shardscopeignore': 'b.ts', 'project/.git/HEAD': '' });
    expect(await exclusionOf('project/a.ts')).toBeUndefined();
    expect(await exclusionOf('project/b.ts')).toBe(`This file is excluded by ${root}/.shardscopeignore.`);
  });

  it('of ours may be in UTF-16, and can let back in what git ignores but no secret', async () => {
    const ours = Buffer.from('\uFEFFprivate/\r\n!out/*\r\n!generated/\r\n', 'utf16le');
    write({ '.gitignore': 'out/\ngenerated/', '.shardscopeignore': ours });
    expect(await exclusionOf('generated/deep/a.ts')).toBeUndefined();
    expect(await exclusionOf('private/a.ts')).toContain('.shardscopeignore');
    expect(await exclusionOf('out/a.ts')).toBeUndefined();
    expect(await exclusionOf('out/.env')).toContain('secrets');
  });

  it.skipIf(process.platform === 'win32')('are not read from a pipe, nor from a huge file', async () => {
    execFileSync('mkfifo', [join(root, '.gitignore')]);
    write({ 'huge/.gitignore': Buffer.alloc(5 * 2 ** 20, '#') });
    expect(await exclusionOf('a.ts')).toBeUndefined();
    expect(await exclusionOf('huge/a.ts')).toMatch(/left out.*huge\/\.gitignore is over 4 MiB/);
  });

  it.runIf(process.platform === 'linux')(
    'that claim to be empty are, so they do not seem to change for ever',
    async () => {
      symlinkSync('/proc/self/status', join(root, '.gitignore'));
      expect(await localFiles.read(join(root, '.gitignore'))).toHaveLength(0);
    },
  );

  it('match a pattern of many stars', async () => {
    write({ '.gitignore': `${'*a'.repeat(20)}*b` });
    expect(await exclusionOf('a'.repeat(200))).toBeUndefined();
    expect(await exclusionOf(`${'a'.repeat(200)}b`)).toContain('excluded by');
  });

  it('that would take hours to match exclude all below them, and nothing else', async () => {
    write({ '.gitignore': '*.log', 'slow/.gitignore': `a/${'**/'.repeat(200)}b` });
    const privacy = new Privacy(localFiles);
    const reason = /left out.*slow\/\.gitignore cannot be matched within 2 s\. Remove/;
    expect(await privacy.exclusionOf(join(root, 'slow/a/a/a/a/a/a/a/a/c.ts'))).toMatch(reason);
    expect(await privacy.exclusionOf(join(root, 'slow/c.ts'))).toMatch(reason);
    expect(await privacy.exclusionOf(join(root, 'c.ts'))).toBeUndefined();
  });

  it('that have just changed count for the next file, with no word from a watcher', async () => {
    const onChanged = vi.fn();
    const privacy = new Privacy(localFiles, onChanged);
    write({ '.gitignore': 'old.ts' });
    await Promise.all(['a.ts', 'b.ts'].map((name) => privacy.exclusionOf(join(root, name))));
    expect(onChanged).not.toHaveBeenCalled();
    write({ '.gitignore': 'c.ts', '.shardscopeignore': 'd.ts' });
    expect(await privacy.exclusionOf(join(root, 'c.ts'))).toContain('.gitignore');
    expect(await privacy.exclusionOf(join(root, 'd.ts'))).toContain('.shardscopeignore');
    expect(onChanged).toHaveBeenCalledTimes(2);
  });

  it('that no watcher sees count soon for a file that was allowed', async () => {
    vi.useFakeTimers({ toFake: ['performance'] });
    onTestFinished(() => void vi.useRealTimers());
    git('init');
    const privacy = new Privacy(localFiles);
    expect(await privacy.exclusionOf(join(root, 'a.ts'))).toBeUndefined();
    write({ '.git/info/exclude': 'a.ts' });
    vi.advanceTimersByTime(5000);
    expect(await privacy.exclusionOf(join(root, 'a.ts'))).toContain('info/exclude');
  });

  it('that cannot be read exclude all below them', async () => {
    const privacy = new Privacy({ ...localFiles, read: () => Promise.reject(new Error('permission denied')) });
    expect(await privacy.exclusionOf(join(root, 'a.ts'))).toContain('permission denied');
  });
});
