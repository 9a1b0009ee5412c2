import { Session } from 'node:inspector/promises';
import { setTimeout as delay } from 'node:timers/promises';
import Mocha from 'mocha';
import * as vscode from 'vscode';
import { accept, closeEditors, configure, model, show } from '../editor/host/editing';

const { executeCommand } = vscode.commands;
const lines = (count: number, end: string) =>
  Array.from({ length: count }, (_, line) => `value${line} = scale(${line});${end}`).join('');
const documents = {
  '100 lines': `${lines(50, '\n')}▮\n${lines(50, '\n')}`,
  '100,000 lines': `${lines(50_000, '\n')}▮\n${lines(50_000, '\n')}`,
  'one line of 1 MB': `${lines(20_000, ' ')}▮ ${lines(20_000, ' ')}`,
};
const typed = 'total = scale(value1) + value2; mean = total / 2; limit = max(mean, 10); print(total, mean, limit); ';
const gapMs = 250;

const now = () => Number(process.hrtime.bigint() / 1000n);

/** The milliseconds from each start to the next that have our bundle on the stack, so also the editor's calls that we make. */
function ourTime({ nodes, samples, timeDeltas, startTime }, starts: number[]): number[] {
  const ours = new Set<number>();
  for (const { id, callFrame, children = [] } of nodes) {
    if (callFrame.url.endsWith('dist/extension.js')) ours.add(id);
    if (ours.has(id)) for (const child of children) ours.add(child);
  }
  const totals = starts.map(() => 0);
  let time = startTime;
  samples.forEach((id, index) => {
    time += timeDeltas[index];
    const key = starts.findLastIndex((start) => start <= time);
    if (key >= 0 && ours.has(id)) totals[key] += timeDeltas[index] / 1000;
  });
  return totals;
}

describe('work in the extension host for a keystroke, in milliseconds', () => {
  before(async () => {
    // The other core is the host's, or the profile would count its waits for a core.
    await configure({ model, threads: 1, 'completion.contextTokens': 2048 });
    const document = await show('def add(a, b):\n    return ');
    await executeCommand('shardscope.triggerCompletion');
    await accept(document);
  });
  afterEach(closeEditors);

  for (const [name, marked] of Object.entries(documents)) {
    it(name, async () => {
      await show(marked, `${name}.txt`);
      await delay(10_000);
      const session = new Session();
      session.connect();
      await session.post('Profiler.enable');
      await session.post('Profiler.setSamplingInterval', { interval: 200 });
      await session.post('Profiler.start');
      const starts = [];
      for (const text of typed) {
        starts.push(now());
        await executeCommand('type', { text });
        await delay(gapMs);
      }
      const times = ourTime((await session.post('Profiler.stop')).profile, starts).sort((a, b) => a - b);
      session.disconnect();
      const at = (share: number) => times[Math.round(share * (times.length - 1))].toFixed(1);
      Mocha.reporters.Base.consoleLog(
        `    median ${at(0.5)}, 95% ${at(0.95)}, most ${at(1)}, of ${times.length} keys in:`,
      );
    });
  }
});
