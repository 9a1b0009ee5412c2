import { mkdir, mkdtemp, rm, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { cursorAt, readSource } from '../../../extension/cli/source-file';
import { documentOf, textBefore } from '../../../extension/completion/document';

async function folderWith(files: Record<string, string | Buffer>) {
  const folder = await mkdtemp(join(tmpdir(), 'shardscope-test-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
  return folder;
}

const at = (text: string, line: number, column: number) =>
  cursorAt(documentOf(text, { id: '', path: '', repository: '' }), line, column);

describe('a source file', () => {
  it('reads the same in UTF-8 and UTF-16, with or without a byte-order mark', async () => {
    const text = 'é = "😀"\r\n';
    const wide = () => Buffer.from(`\ufeff${text}`, 'utf16le');
    for (const file of [Buffer.from(text), Buffer.from(`\ufeff${text}`), wide(), wide().swap16()]) {
      const { document } = await readSource(join(await folderWith({ file }), 'file'));
      expect([document.line(0), document.lineEnding, document.lineCount]).toEqual(['é = "😀"', '\r\n', 2]);
    }
  });

  it('is refused if it is not text', async () => {
    const file = Buffer.from('a = 1', 'utf16le');
    await expect(readSource(join(await folderWith({ file }), 'file'))).rejects.toThrow('is not text');
  });

  it('may hold the replacement character itself', async () => {
    const { document } = await readSource(join(await folderWith({ file: '\ufffd' }), 'file'));
    expect(document.line(0)).toBe('\ufffd');
  });

  it('is refused if it is too large, or never ends', async () => {
    const file = join(await folderWith({ file: '' }), 'file');
    await truncate(file, 600 * 2 ** 20);
    await expect(readSource(file)).rejects.toThrow('is 600 MiB, and the limit is 64 MiB');
    if (process.platform !== 'win32') await expect(readSource('/dev/zero')).rejects.toThrow('the limit is 64 MiB');
  });

  it('is named relative to its repository', async () => {
    const folder = await folderWith({ '.git/HEAD': '', 'src/a.ts': '' });
    const source = await readSource(join(folder, 'src/a.ts'));
    expect(source).toMatchObject({
      document: { path: 'src/a.ts', repository: basename(folder) },
      exclusion: undefined,
    });
  });

  it.each([
    ['.env', 'secrets'],
    ['notes.txt', 'secrets'],
    ['out/a.ts', '.gitignore'],
  ])('%s is excluded, with the reason', async (path, reason) => {
    const key = '-----BEGIN RSA PRIVATE KEY-----\n';
    const folder = await folderWith({ '.env': '', 'notes.txt': key, '.gitignore': 'out', 'out/a.ts': '' });
    expect((await readSource(join(folder, path))).exclusion).toContain(reason);
  });

  it.each([
    ['', 1, 1, ''],
    ['ab\ncd', 2, 3, 'ab\ncd'],
    ['ab\r\ncd\r\n', 2, 2, 'ab\nc'],
    ['ab\r\ncd\r\n', 3, 1, 'ab\ncd\n'],
    ['ab\rcd', 2, 1, 'ab\n'],
    ['😀b', 1, 3, '😀'],
  ])('%j has line %i, column %i after %j', (text, line, column, before) => {
    expect(textBefore(at(text, line, column), 100)).toBe(before);
  });

  it('has no position past its ends or inside a character', () => {
    expect(() => at('ab\r\n', 1, 4)).toThrow('Give --column from 1 to 3');
    expect(() => at('ab', 2, 1)).toThrow('Give --line from 1 to 1');
    expect(() => at('😀', 1, 2)).toThrow('inside a character');
  });
});
