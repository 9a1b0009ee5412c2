import { PassThrough } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { converseOnTerminal } from '../../../extension/cli/terminal-prompt';

const [enter, ctrlC, ctrlD, ctrlZ] = ['\r', '\x03', '\x04', '\x1a'];
const [marksOn, marksOff] = ['\x1b[?2004h', '\x1b[?2004l'];
const paste = (text: string) => `\x1b[200~${text}\x1b[201~`;

beforeEach(() => void vi.stubEnv('TERM', 'xterm'));

async function type(...keys: string[]) {
  const input = Object.assign(new PassThrough(), { setRawMode: () => undefined });
  const output = Object.assign(new PassThrough(), { isTTY: true });
  const asked: string[] = [];
  const conversation = converseOnTerminal(async (question) => void asked.push(question), input, output);
  for (const key of keys) {
    input.write(key);
    await setImmediate();
  }
  await conversation;
  return { asked, shown: String(output.read()) };
}

it('makes one question of a paste and what is typed around it', async () => {
  const { asked } = await type('Explain ', paste('if a:\r\tb\r\rc'), '?', enter, 'next', enter, ctrlD);
  expect(asked).toEqual(['Explain if a:\n\tb\n\nc?', 'next']);
});

it('clears the question at Ctrl+C, and leaves on a new line if there is none', async () => {
  const { asked, shown } = await type('half', ctrlC, paste('one\rtwo\r'), ctrlC, 'whole', enter, ctrlC);
  expect(asked).toEqual(['whole']);
  expect(shown.endsWith(`${marksOff}\n`)).toBe(true);
});

it.skipIf(process.platform === 'win32')('gives the terminal back while it is suspended, and then goes on', async () => {
  const kill = vi.spyOn(process, 'kill').mockReturnValue(true);
  onTestFinished(() => kill.mockRestore());
  const { asked, shown } = await type('be', ctrlZ, 'fore', enter, ctrlD);
  expect(kill.mock.calls).toEqual([[0, 'SIGTSTP']]);
  expect(asked).toEqual(['before']);
  expect(shown).toContain(marksOff + marksOn);
});
