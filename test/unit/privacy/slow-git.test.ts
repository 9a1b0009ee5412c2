import { expect, it, onTestFinished, vi } from 'vitest';
import { localFiles } from '../../../extension/privacy/files';
import { Privacy } from '../../../extension/privacy/privacy';

const git = vi.hoisted(() => ({ failure: {} }));
vi.mock('node:child_process', () => ({ execFile: (...args) => args.at(-1)(git.failure) }));

it('leaves files out while git is too slow to name its ignore files, and not if there is no git', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const privacy = new Privacy({ ...localFiles, exists: async () => true, read: async () => undefined });
  git.failure = { killed: true };
  expect(await privacy.exclusionOf('/repo/a.ts')).toMatch(/left out.*git did not answer/);
  git.failure = { code: 'ENOENT' };
  // Git is not asked again at once, since each file would wait for it.
  vi.advanceTimersByTime(29_000);
  expect(await privacy.exclusionOf('/repo/b.ts')).toMatch(/git did not answer/);
  vi.advanceTimersByTime(1000);
  expect(await privacy.exclusionOf('/repo/c.ts')).toBeUndefined();
});
