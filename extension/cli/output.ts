import { fstatSync, writeFileSync } from 'node:fs';
import { printable } from '../base/text';
import { clearProgress } from './progress';

/** Writes a result. On a terminal, control characters from a model or a file are shown, not obeyed. */
export function print(text: string): void {
  clearProgress();
  const { stdout } = process;
  if (stdout.isTTY) stdout.write(text.replaceAll('\r', '').replace(/[^\P{Cc}\t\n]/gu, '\uFFFD'));
  else if (fstatSync(stdout.fd).isFile()) printToFile(text);
  else stdout.write(text);
}

/** Node's own stream does not notice if a file takes only a part, as on a disk that fills up. */
function printToFile(text: string): void {
  try {
    writeFileSync(process.stdout.fd, text);
  } catch (error) {
    process.stdout.emit('error', error);
  }
}

export function printJson(value: unknown): void {
  print(`${JSON.stringify(value)}\n`);
}

/** Left-aligned columns, a line per row. */
export function formatTable(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return formatColumns(rows, widths);
}

/** A cell that is wider than its column moves only the rest of its own line. */
export function formatColumns(rows: string[][], widths: number[]): string {
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return rows.map((row) => `${printable(line(row).replace(/\p{Cc}/gu, ' ')).trimEnd()}\n`).join('');
}
