import { documentOf, type Cursor } from '../../../extension/completion/document';
import { generation, type Script } from '../../support/scripted-engine';

/** The cursor at the ▮ of `marked`. */
export function cursorIn(marked: string, path = 'src/a.ts'): Cursor {
  const document = documentOf(marked.replace('▮', ''), { id: `/repo/${path}`, path, repository: 'repo' });
  const lines = marked
    .replace(/^\uFEFF/, '')
    .split('▮')[0]
    .split(/\r?\n/);
  return { document, line: lines.length - 1, character: lines.at(-1).length };
}

/** A token is four bytes. */
export const countTokens = async (texts: string[]) => texts.map((text) => Math.ceil(Buffer.byteLength(text) / 4));

/** A model that writes `written` a character at a time, and honours stop strings and cancellation. */
export function writing(written: string, finish: 'stop' | 'length' = 'stop'): Script['generate'] {
  return ({ stop = [] }, { onProgress, signal }) => {
    const whole = stop.reduce((text, end) => text.split(end)[0], written);
    let text = '';
    for (const character of whole) {
      if (signal?.aborted) return generation(text, { finish: 'cancelled', generatedTokens: text.length });
      text += character;
      onProgress?.({ kind: 'text', text: character });
    }
    return generation(text, { finish: whole === written ? finish : 'stop', generatedTokens: text.length });
  };
}

export const numberedLines = (count: number, name = 'value') =>
  Array.from({ length: count }, (_, line) => `const ${name}${line} = ${line};\n`).join('');
