import { expect, it, vi } from 'vitest';
import { localFiles } from '../../../extension/privacy/files';
import { Privacy } from '../../../extension/privacy/privacy';

const git = vi.hoisted(() => ({ failure: {} }));
vi.mock('node:child_process', () => ({ execFile: (...args) => args.at(-1)(git.failure) }));

it('leaves files out while git is too slow to name its ignore files, and not if there is no git', async () => {
  const privacy = new Privacy({ ...localFiles, exists: async () => true, read: async () => undefined });
  git.failure = { killed: true };
  expect(await privacy.exclusionOf('/repo/a.ts')).toMatch(/left out.*git did not answer/);
  git.failure = { code: 'ENOENT' };
  expect(await privacy.exclusionOf('/repo/b.ts')).toBeUndefined();
});
