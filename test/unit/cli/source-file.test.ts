import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { offsetAt, readSource } from '../../../extension/cli/source-file';

describe('a source file', () => {
  it('reads the same in UTF-8 and UTF-16, with or without a byte-order mark', async () => {
    const folder = await mkdtemp(join(tmpdir(), 'shardscope-test-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const text = 'é = "😀"\r\n';
    const wide = () => Buffer.from(`\ufeff${text}`, 'utf16le');
    for (const bytes of [Buffer.from(text), Buffer.from(`\ufeff${text}`), wide(), wide().swap16()]) {
      await writeFile(join(folder, 'file'), bytes);
      expect(await readSource(join(folder, 'file'))).toBe(text);
    }
  });

  it.each([
    ['', 1, 1, 0],
    ['ab\ncd', 2, 3, 5],
    ['ab\r\ncd\r\n', 2, 2, 5],
    ['ab\r\ncd\r\n', 3, 1, 8],
    ['ab\rcd', 2, 1, 3],
    ['😀b', 1, 3, 2],
  ])('%j has line %i, column %i at offset %i', (text, line, column, offset) => {
    expect(offsetAt(text, line, column)).toBe(offset);
  });

  it('has no position past its ends or inside a character', () => {
    expect(() => offsetAt('ab\r\n', 1, 4)).toThrow('Give --column from 1 to 3');
    expect(() => offsetAt('ab', 2, 1)).toThrow('Give --line from 1 to 1');
    expect(() => offsetAt('😀', 1, 2)).toThrow('inside a character');
  });
});
