import { createInterface, type Key } from 'node:readline';
import { PassThrough } from 'node:stream';
import { note } from './progress';
import { explainError } from './wording';

export type Ask = (question: string, signal?: AbortSignal) => Promise<void>;

const prompts = { first: '> ', further: '  ' };
/** While this is on, the terminal marks where a paste starts and ends. */
const bracketedPaste = { on: '\x1b[?2004h', off: '\x1b[?2004l' };

/** Asks what is typed, until the user leaves. A paste is part of one question, and a failed turn is only reported. */
export async function converseOnTerminal(
  ask: Ask,
  input: NodeJS.ReadStream = process.stdin,
  output: NodeJS.WriteStream = process.stderr,
): Promise<void> {
  const editor = createInterface({ input, output });
  const questions = new PassThrough({ objectMode: true });
  const pastedLines: string[] = [];
  let isPasting = false;
  let reply: AbortController | undefined;

  const markPastes = (state: keyof typeof bracketedPaste): void => {
    if (editor.terminal && process.env.TERM !== 'dumb') output.write(bracketedPaste[state]);
  };
  const prompt = (): void => {
    if (reply || questions.writableEnded) return;
    editor.setPrompt(pastedLines.length > 0 ? prompts.further : prompts.first);
    editor.prompt(true);
  };

  input.on('keypress', (_: unknown, { name }: Key) => {
    if (name === 'paste-start' || name === 'paste-end') isPasting = name === 'paste-start';
  });
  editor.on('line', (line) => {
    if (isPasting) {
      pastedLines.push(line);
      prompt();
    } else questions.write([...pastedLines.splice(0), line].join('\n'));
  });
  editor.on('SIGINT', () => {
    if (reply) reply.abort();
    else if (editor.line === '' && pastedLines.length === 0) editor.close();
    else {
      pastedLines.length = 0;
      editor.write(null, { ctrl: true, name: 'e' });
      editor.write(null, { ctrl: true, name: 'u' });
      prompt();
    }
  });
  editor.on('SIGTSTP', () => {
    markPastes('off');
    input.setRawMode(false);
    // The whole job, as the terminal would: the shell also waits for npm, or the rest of a pipe. It returns after `fg`.
    process.kill(0, 'SIGTSTP');
    input.setRawMode(true);
    markPastes('on');
    prompt();
  });
  const unmarkPastes = (): void => markPastes('off');
  editor.on('close', () => {
    process.off('exit', unmarkPastes);
    unmarkPastes();
    if (!reply) output.write('\n');
    questions.end();
  });

  process.on('exit', unmarkPastes);
  markPastes('on');
  prompt();
  for await (const question of questions as AsyncIterable<string>) {
    if (question.trim() !== '') {
      const { signal } = (reply = new AbortController());
      await ask(question, signal).catch((error: unknown) => {
        if (!signal.aborted) note(explainError(error));
      });
      reply = undefined;
    }
    prompt();
  }
}
