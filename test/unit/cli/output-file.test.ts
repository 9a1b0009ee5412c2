import {
  closeSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { writeOutputFile } from '../../../extension/cli/output-file';
import { scratchFolder } from '../../support/scratch-folder';

const writeNew = (path: string) => writeFile(path, 'new');

function oldFile() {
  const path = join(scratchFolder(), 'out');
  writeFileSync(path, 'old', { mode: 0o600 });
  return path;
}

describe.runIf(process.platform === 'linux')('an output file', () => {
  it('is replaced behind its link, with its mode, and needs no temporary folder', async () => {
    const path = oldFile();
    vi.stubEnv('TMPDIR', `${path}.gone`);
    onTestFinished(() => void vi.unstubAllEnvs());
    symlinkSync(path, `${path}.link`);
    await writeOutputFile(`${path}.link`, writeNew);
    expect([readFileSync(path, 'utf8'), statSync(path).mode & 0o777]).toEqual(['new', 0o600]);
    expect(lstatSync(`${path}.link`).isSymbolicLink()).toBe(true);
    expect(readdirSync(dirname(path))).toEqual(['out', 'out.link']);
    await expect(writeOutputFile('/dev/null', writeNew)).rejects.toThrow(/out.gone .*set TMPDIR/);
  });

  it('that the caller has open is written in place', async () => {
    const file = openSync(oldFile(), 'r+');
    onTestFinished(() => closeSync(file));
    await writeOutputFile(`/dev/fd/${file}`, writeNew);
    expect(readFileSync(file, 'utf8')).toBe('new');
  });

  it('leaves nothing behind after Ctrl+C, which still ends the process', async () => {
    const path = oldFile();
    const kill = vi.spyOn(process, 'kill').mockReturnValue(true);
    onTestFinished(() => kill.mockRestore());
    void writeOutputFile(path, () => new Promise(() => process.listeners('SIGINT').at(-1)('SIGINT')));
    await vi.waitFor(() => expect(kill).toHaveBeenCalledWith(process.pid, 'SIGINT'), 10_000);
    expect(readdirSync(dirname(path))).toEqual(['out']);
  });
});
