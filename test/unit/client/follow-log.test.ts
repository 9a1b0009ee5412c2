import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { followLog } from '../../../extension/client/follow-log';
import { scratchFolder } from '../../support/scratch-folder';

it('tells of each whole line once, and of the last ones when it is stopped', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const log = join(scratchFolder(), 'log');
  const lines: string[] = [];
  appendFileSync(log, Buffer.from('one\ntwö\n').subarray(0, 7));
  const stop = followLog(log, 0, (line) => lines.push(line));
  vi.advanceTimersByTime(5000);
  expect(lines).toEqual(['one']);

  appendFileSync(log, Buffer.from('one\ntwö\nfatal: last words\n').subarray(7));
  stop();
  expect(lines).toEqual(['one', 'twö', 'fatal: last words']);
});
