import { readFile } from 'node:fs/promises';

/** A process's resident memory now, and at its peak. Only Linux tells; elsewhere, or without a process, both are 0. */
export async function memoryOf(pid: number | undefined): Promise<{ bytes: number; peakBytes: number }> {
  const status = pid ? await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '') : '';
  const read = (line: RegExp): number => 1024 * Number(line.exec(status)?.[1] ?? 0);
  return { bytes: read(/^VmRSS:\s*(\d+)/m), peakBytes: read(/^VmHWM:\s*(\d+)/m) };
}
