import { indentOf, isBlockOpener } from '../place';
import { linesOf, type Filter, type Line } from './filter';

/** Ends a suggestion with the block that the cursor is in, or has just opened. */
export const blockEnd: Filter = {
  reason: 'The suggestion lay outside the block at the cursor.',
  findEnd(text, context) {
    const [first, ...rest] = linesOf(text, context);
    if (!first) return undefined;
    const own = depthOf(first);
    if (!context.opensBlock) return rest.find((line) => depthOf(line) < own)?.cut;

    // A body need not be deeper than its opener: cases and lists often are not, nor is that of a wrapped signature.
    const body = rest[0] && isBlockOpener(first.text) && !isCloser(rest[0]) ? depthOf(rest[0]) : own + 1;
    const isOutside = (line: Line): boolean =>
      depthOf(line) < body || (body === own && depthOf(line) === own && isCloser(line));
    const isOwnLevel = (line: Line): boolean => depthOf(line) === own || body < own;
    const outside = rest.find((line) => isOutside(line) && !(isOwnLevel(line) && goesOn(line)));
    if (!outside || !isOwnLevel(outside)) return outside?.cut;
    if (!outside.isWhole) return undefined;
    return isCloser(outside) ? outside.end : outside.cut;
  },
};

const depthOf = ({ text }: Line): number => indentOf(text).length;
const isCloser = ({ text }: Line): boolean => /^\s*([}\]][\s)\]};,]*|end|fi|done)$/.test(text);
/** Such as `} else {`. */
const goesOn = ({ text }: Line): boolean => /^\s*}.*{$/.test(text);
