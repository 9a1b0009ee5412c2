import { availableParallelism, homedir, release, totalmem } from 'node:os';
import llama from '../../native/llama.json';
import { version } from '../../package.json';
import { unlessAborted } from '../base/abort';
import { formatBytes } from '../base/bytes';
import { messageOf } from '../errors/errors';
import type { Engine } from './engine-client';

/** A report is most needed when the engine hangs. */
const patienceMs = 20_000;

/** Markdown for the user to read and send, with the caller's `sections` last, and `~` for the home folder. */
export async function writeBugReport(engine: Engine, sections: Record<string, string> = {}): Promise<string> {
  const all = {
    System: describeSystem(),
    Devices: await describeDevices(engine).catch((error: unknown) => `The engine did not answer: ${messageOf(error)}`),
    ...sections,
  };
  // Indented, so that nothing in them is read as Markdown.
  const body = Object.entries(all).map(
    ([title, text]) => `## ${title}\n\n${(text || 'None').replace(/^/gm, '    ')}\n`,
  );
  const questions = '## What happened\n\n<!-- What you did, what you expected, and what you got. -->\n';
  const report = ['# Shardscope bug report\n', questions, ...body].join('\n');
  const home = [homedir(), JSON.stringify(homedir()).slice(1, -1)].filter((path) => path.length > 1);
  return home.reduce((text, path) => text.replaceAll(path, '~'), report);
}

export function describeSystem(): string {
  return [
    `Shardscope ${version}, llama.cpp ${llama['llama.cpp']}, Node ${process.versions.node}`,
    `${process.platform} ${release()} on ${process.arch}, ${availableParallelism()} processors, ${formatBytes(totalmem())}`,
  ].join('\n');
}

async function describeDevices(engine: Engine): Promise<string> {
  const signal = AbortSignal.timeout(patienceMs);
  // A call that has been sent ends only when the engine answers, even if it is cancelled.
  const [devices, { used, passedOver }] = await unlessAborted(
    Promise.all([engine.call('devices', {}, { signal }), engine.call('backends', {}, { signal })]),
    signal,
  );
  return [
    ...devices.map(
      ({ name, description, freeBytes, totalBytes }) =>
        `${name}: ${description}, ${formatBytes(freeBytes)} free of ${formatBytes(totalBytes)}`,
    ),
    `Backends: ${used.join(', ')}`,
    ...passedOver.map(({ name, reason }) => `${name} is passed over. ${reason}`),
  ].join('\n');
}
