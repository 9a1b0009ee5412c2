import { homedir, hostname } from 'node:os';
import { basename } from 'node:path';
import { formatBytes } from '../base/bytes';
import { describeSystem } from '../client/bug-report';
import { isRemoteDevice, workerOf } from '../platform/workers/address';
import { pathDescriptions, type Path } from '../protocol/all-reduce';
import type { DeviceInfo } from '../protocol/engine-api';

/** One way to run the model. */
export interface Run {
  name: string;
  /** Its all-reduce, in tensor mode. */
  path?: Path;
  /** `absent`: these devices do not have that path, or no room for it. */
  outcome: 'reference' | 'passed' | 'failed' | 'absent';
  reason?: string;
  /** The normalised squared error of the worst token's logits. */
  error?: number;
  /** Of a token's sum, in its trial. */
  microseconds?: number;
  /** In tokens per second. */
  speed?: { prompt: number; generation: number };
  fitsWith?: string;
}

export interface CheckReport {
  ok: boolean;
  devices: DeviceInfo[];
  model: { isGiven: boolean; bytes: number };
  tokens: number;
  tolerance: number;
  /** The reference comes first. */
  runs: Run[];
  /** What tensor mode takes from now on, with nothing set. */
  chosen: Path | null;
  /** Then later loads know nothing of this check. */
  whyNotKept?: string;
}

/** Without the names of the model, its folders, the machine and the workers, which errors may quote. */
export function withoutPrivateFacts(report: CheckReport, model: string | undefined): CheckReport {
  const workers = report.devices.filter(({ name }) => isRemoteDevice(name)).map(({ name }) => workerOf(name));
  const replacements = [
    ...(model ? [model, basename(model), basename(model, '.gguf')].map((name) => [name, 'the model'] as const) : []),
    ...workers.map(({ host, port }, index) => [`${host}:${port}`, `worker${index + 1}`] as const),
    ...workers.map(({ host }) => [host, 'a worker'] as const),
    [homedir(), '/home'] as const,
    [hostname(), 'this machine'] as const,
  ];
  const scrub = (text: string): string =>
    replacements
      .reduce((rest, [secret, standIn]) => rest.replace(asWord(secret), standIn), text)
      .replace(/(?<!\w)(?:[A-Z]:)?(?:[\\/][^\s\\/]+)+[\\/]/g, '…/');
  return {
    ...report,
    whyNotKept: report.whyNotKept && scrub(report.whyNotKept),
    devices: report.devices.map((device) =>
      device.kind === 'remote' ? { ...device, name: scrub(device.name), description: 'A worker' } : device,
    ),
    runs: report.runs.map((run) => ({
      ...run,
      name: run.name.replace(/^rpc:\S+/, scrub),
      reason: run.reason && scrub(run.reason),
    })),
  };
}

const asWord = (text: string): RegExp => new RegExp(`(?<!\\w)${text.replace(/\W/g, '\\$&')}(?!\\w)`, 'g');

export function formatReport(report: CheckReport): string {
  const { devices, model, tokens, tolerance, runs } = report;
  const facts = [
    describeSystem(),
    ...devices.map(({ name, description, totalBytes }) => `${name}: ${description}, ${formatBytes(totalBytes)}`),
    `Model: ${model.isGiven ? 'given' : 'a random Llama in Q4_0'}, ${formatBytes(model.bytes)}`,
  ];
  const header = ['Run', 'Result', 'Error', 'Sum', 'Prompt', 'Generation'];
  const notes = runs.flatMap((run) => {
    const note = run.reason ?? (run.fitsWith && `it fits with ${run.fitsWith}`);
    return note ? `${titleOf(run)}: ${note}` : [];
  });
  const sections = [
    '# Shardscope check',
    verdictOf(report),
    indented(facts),
    markdownTable([header, ...runs.map((run) => rowOf(run, runs[0]?.speed))]),
    `The error is that of the worst of ${tokens} tokens' logits, against the reference run. It may be up to ${tolerance.toExponential(1)}. ` +
      `The sum is a token's, in microseconds. Speeds are in tokens per second.`,
    ...(notes.length > 0 ? [indented(notes)] : []),
  ];
  return `${sections.join('\n\n')}\n`;
}

export function verdictOf(report: CheckReport): string {
  const { devices, whyNotKept } = report;
  const noCard = devices.every(({ kind }) => kind === 'cpu' || kind === 'software')
    ? 'No graphics card was tested. '
    : '';
  return whyNotKept ? `${noCard}The check could not be finished. ${whyNotKept}` : noCard + findingsOf(report);
}

function findingsOf({ runs, chosen }: CheckReport): string {
  const failed = runs.filter(({ outcome }) => outcome === 'failed');
  const sums = chosen ? ` With nothing set, tensor mode sums ${pathDescriptions[chosen]}.` : '';
  if (failed.length === 0) return `Everything that these devices offer gave the right results.${sums}`;
  const list = `These failed: ${failed.map(titleOf).join('; ')}.`;
  const isAvoided = failed.every(({ path }) => path && path !== chosen);
  return isAvoided
    ? `${list} They are not used unless you force them.${sums}`
    : `${list} Set a mode or a device that passed, and send this with a bug report.`;
}

export const titleOf = ({ name, path }: Pick<Run, 'name' | 'path'>): string => (path ? `${name}, ${path}` : name);

function rowOf(run: Run, reference: Run['speed']): string[] {
  const speeds = (['prompt', 'generation'] as const).map((phase) => {
    if (!run.speed || !reference) return '';
    const ratio = run.speed === reference ? '' : ` (${(run.speed[phase] / reference[phase]).toFixed(2)}×)`;
    return run.speed[phase].toFixed(run.speed[phase] < 100 ? 1 : 0) + ratio;
  });
  const result = { reference: 'reference', passed: 'passed', failed: 'FAILED', absent: 'absent' }[run.outcome];
  return [
    titleOf(run),
    result,
    run.error === 0 ? '0' : (run.error?.toExponential(1) ?? ''),
    run.microseconds?.toFixed(0) ?? '',
    ...speeds,
  ];
}

/** As a block of code, so that nothing in a driver's words is read as Markdown. */
const indented = (lines: string[]): string => lines.join('\n').replace(/^/gm, '    ');

/** Padded, so that it also reads in a terminal. */
function markdownTable([header = [], ...rows]: string[][]): string {
  const widths = header.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string =>
    `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`;
  return [header, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}
