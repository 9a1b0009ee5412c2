import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

const pollMs = 1000;

/** Tells of each line that an engine logs from `offset` on, until the result is called, which first tells of the last ones. */
export function followLog(path: string, offset: number, onLine: (line: string) => void): () => void {
  let file: number;
  try {
    file = openSync(path, 'r');
  } catch {
    return () => undefined;
  }
  let position = offset;
  const read = (): void => {
    const news = Buffer.alloc(Math.max(0, fstatSync(file).size - position));
    const filled = news.subarray(0, readSync(file, news, { position }));
    const whole = filled.subarray(0, filled.lastIndexOf('\n') + 1);
    position += whole.length;
    whole
      .toString()
      .split('\n')
      .filter(Boolean)
      .forEach((line) => onLine(line));
  };
  const timer = setInterval(read, pollMs);
  return () => {
    clearInterval(timer);
    read();
    closeSync(file);
  };
}
