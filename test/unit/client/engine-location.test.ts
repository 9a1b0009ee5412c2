import { mkdirSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { privateEngine } from '../../../extension/client/engine-location';
import { scratchFolder } from '../../support/scratch-folder';

afterEach(() => void vi.unstubAllEnvs());

const long = () => mkdirSync(join(scratchFolder(), 'é'.repeat(50)), { recursive: true });
const notAbsolute = () => relative('.', scratchFolder());

it.each([
  ['long', long],
  ['relative', notAbsolute],
])('keeps the socket in a private folder if both folders on offer are %s', (_, folder) => {
  for (const [name, path] of [
    ['XDG_RUNTIME_DIR', folder()],
    ['TMPDIR', folder()],
  ])
    vi.stubEnv(name, path);
  const { socket } = privateEngine('/dist');
  expect([isAbsolute(socket), Buffer.byteLength(socket) <= 103]).toEqual([true, true]);
  expect(statSync(dirname(socket)).mode & 0o777).toBe(0o700);
});

it('takes XDG_RUNTIME_DIR where it will do', () => {
  const folder = scratchFolder();
  vi.stubEnv('XDG_RUNTIME_DIR', folder);
  expect(dirname(dirname(privateEngine('/dist').socket))).toBe(folder);
});
