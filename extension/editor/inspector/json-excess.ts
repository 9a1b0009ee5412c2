import { formatInteger } from '../../base/text';

/** A snapshot within its own limits stays below each. */
const limits = {
  /** The fields at the top, and the items of their lists. */
  items: 1_000_000,
  /** A node has about 15 for each device, besides its ranges. Each of them may be a fault for the schema to report. */
  valuesOfItem: 50_000,
  values: 32_000_000,
  /** A shard takes over 60 characters, and is one object with a few lists. */
  objects: 4_000_000,
  lists: 8_000_000,
};

const [quote, backslash, comma, objectStart, objectEnd, listStart, listEnd] = Buffer.from('"\\,{}[]');

/**
 * Completes "It has …", if this text has more values than a snapshot. Parsing and checking cost by the value, and a
 * file of tiny ones has ten times as many as its size suggests. The text need not be valid JSON.
 */
export function findExcess(json: string): string | undefined {
  let [depth, items, valuesOfItem, values, objects, lists] = [0, 0, 0, 0, 0, 0];
  let rangesEnd = 0;
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === quote) {
      rangesEnd = endOfRanges(json, at);
      at = endOfString(json, at);
    } else if (code === objectEnd || code === listEnd) depth--;
    else if (code === comma || code === objectStart || code === listStart) {
      if (code !== comma) depth++;
      if (depth <= 2) valuesOfItem = 0;
      if (depth <= 2 && ++items > limits.items) return over(limits.items, 'items');
      if (at >= rangesEnd && ++valuesOfItem > limits.valuesOfItem)
        return over(limits.valuesOfItem, 'values in one item');
      if (++values > limits.values) return over(limits.values, 'values');
      if (code === objectStart && ++objects > limits.objects) return over(limits.objects, 'objects');
      if (code === listStart && ++lists > limits.lists) return over(limits.lists, 'lists');
    }
  }
  return undefined;
}

function endOfString(json: string, start: number): number {
  let at = start + 1;
  while (at < json.length && json.charCodeAt(at) !== quote) at += json.charCodeAt(at) === backslash ? 2 : 1;
  return at;
}

const rangesKey = /"ranges"\s*:\s*\[/y;
const range = /\s*\[\s*\d{1,15}\s*,\s*\d{1,15}\s*\]\s*,?/y;

/** The end of the well-formed ranges that start here, if any do. A recurrence's result has some for every token. */
function endOfRanges(json: string, start: number): number {
  let end = start;
  for (let next = rangesKey; ; next = range) {
    next.lastIndex = end;
    if (!next.test(json)) return end;
    end = next.lastIndex;
  }
}

const over = (limit: number, what: string): string => `more than ${formatInteger(limit)} ${what}`;
