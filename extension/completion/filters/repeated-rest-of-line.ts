import type { Filter } from './filter';

/** Drops an ending that is already there, after the cursor. */
export const repeatedRestOfLine: Filter = {
  reason: 'The suggestion only repeated the text after the cursor.',
  apply(text, { lineAfter }) {
    const rest = lineAfter.trimEnd();
    // A closer that is still in the suggestion has its own opener, as with `f(x)` in `log(▮)`.
    const startsWithCloser = /^\s*[)\]}"'`]/.test(rest);
    return rest !== '' && !startsWithCloser && text.endsWith(rest) ? text.slice(0, -rest.length) : text;
  },
};
