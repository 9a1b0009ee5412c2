import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Reply } from '../../../extension/engine/output/reply';

/** What a client that follows the progress shows, which must be what the reply ends as. */
function write(chunks: string[], parser?: ConstructorParameters<typeof Reply>[0]) {
  const shown = { text: '', reasoning: '' };
  const reply = new Reply(parser, true, (progress) => {
    if (progress.kind === 'reasoning' && progress.replacesText) shown.text = '';
    if (progress.kind === 'text' || progress.kind === 'reasoning') shown[progress.kind] += progress.text;
  });
  chunks.forEach((chunk) => reply.write(chunk));
  expect(reply.end(true)).toMatchObject(shown);
  return shown;
}

describe('a reply, however it is cut into chunks', () => {
  const cases: [written: string, reasoning?: string, text?: string][] = [
    ['\n<think>\na < b\n</think>\n\nYes.', 'a < b', 'Yes.'],
    ['<think>\n\n</think>\n\nYes.', '', 'Yes.'],
    ['Never opened.\n</think>\nYes.', 'Never opened.', 'Yes.'],
    ['<think>Never closed. </thi', 'Never closed. </thi', ''],
    ['<think>One</think>Two </think> three', 'One', 'Two </think> three'],
    ['<thinking> is another tag <'],
    ['It ends with `</think>`.'],
    ['```python\ntext.split("</think>")\n```'],
    ['Models write <think> and then </think>.'],
  ];
  it.each(cases)('%j', (written, reasoning = '', text = written) => {
    const places = [...written].map((_, index) => index);
    fc.assert(
      fc.property(fc.subarray(places), (cuts) => {
        const chunks = [0, ...cuts].map((start, index) => written.slice(start, cuts[index]));
        expect(write(chunks)).toEqual({ reasoning, text });
      }),
    );
  });
});

it("a reply that breaks its template's format is shown as it was written", () => {
  const parse = () => {
    throw new Error('No match.');
  };
  expect(write(['Some ', 'text.'], { parse })).toEqual({ reasoning: '', text: 'Some text.' });
});
