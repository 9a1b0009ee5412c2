import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { streamed } from './streamed';

describe('a text stream', () => {
  it('shows the text before the stop string, however its bytes are cut into tokens', () => {
    const letters = fc.constantFrom('a', 'b', '\n', 'é', '語', '😀');
    const text = (minLength: number, maxLength: number) => fc.string({ unit: letters, minLength, maxLength });
    fc.assert(
      fc.property(text(0, 20), text(1, 3), fc.integer({ min: 1, max: 5 }), (whole, stop, size) => {
        const bytes = Buffer.from(whole);
        const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
          bytes.subarray(at * size, (at + 1) * size),
        );
        expect(streamed(pieces, [stop])).toBe(whole.split(stop)[0]);
      }),
    );
  });

  it('drops a character that the last token leaves unfinished', () => {
    expect(streamed([Buffer.from('a😀').subarray(0, 3)], [])).toBe('a');
  });
});
