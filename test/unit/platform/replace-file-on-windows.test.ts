import { rename } from 'node:fs/promises';
import { afterEach, expect, it, vi } from 'vitest';
import { moveIntoPlace } from '../../../extension/platform/replace-file';

vi.mock('node:fs/promises');
vi.useFakeTimers();
afterEach(() => vi.resetAllMocks());

const denied = Object.assign(new Error('operation not permitted'), { code: 'EPERM' });

async function moveOn(platform: NodeJS.Platform) {
  vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  const outcome = moveIntoPlace('a.partial', 'a.gguf').then(
    () => 'moved',
    (error: Error) => error.message,
  );
  await vi.runAllTimersAsync();
  return outcome;
}

it('waits on Windows until a scanner lets go of the file', async () => {
  vi.mocked(rename).mockRejectedValueOnce(denied).mockRejectedValueOnce(denied);
  expect(await moveOn('win32')).toBe('moved');
  expect(rename).toHaveBeenCalledTimes(3);
});

it('gives up on a file that stays open, with a remedy', async () => {
  vi.mocked(rename).mockRejectedValue(denied);
  expect(await moveOn('win32')).toMatch(/^a.gguf cannot be written, as a program has it open.*unload it/);
});

it('fails at once elsewhere', async () => {
  vi.mocked(rename).mockRejectedValue(denied);
  expect(await moveOn('darwin')).toBe(denied.message);
  expect(rename).toHaveBeenCalledOnce();
});
