/** The text on each side of the cursor that a model gets to see: LF line endings, whole characters only. */
export interface Window {
  before: string;
  after: string;
}

const maxBytes = 4096;
/** What follows the cursor also follows it in the prompt, and so is read again at every keystroke. */
const shareAfter = 1 / 5;
/** The window's start moves in steps of this share of its length. */
const shareOfStep = 1 / 4;

/** Measured in UTF-8 bytes: no token is shorter than a byte, so the window fits `tokens` under any tokenizer. */
export function windowAround(text: string, offset: number, tokens: number): Window {
  const bytes = Math.max(0, Math.min(maxBytes, tokens));
  const bytesAfter = Math.floor(bytes * shareAfter);
  const cursor = splitsPair(text, offset) ? offset - 1 : offset;
  const start = text.startsWith('\uFEFF') ? 1 : 0;
  return {
    before: stableTail(withLineFeeds(text.slice(start, cursor)), bytes - bytesAfter),
    after: head(withLineFeeds(text.slice(Math.max(start, cursor))), bytesAfter),
  };
}

export function lineEndingOf(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? '\n';
}

/** Starts at the same place from one keystroke to the next, which lets the engine reuse what it has read. */
function stableTail(text: string, bytes: number): string {
  const step = Math.max(1, Math.floor(bytes * shareOfStep));
  let start = Math.ceil(Math.max(0, text.length - bytes) / step) * step;
  while (Buffer.byteLength(text.slice(start)) > bytes) start += step;
  if (start === 0) return text;

  const lineEnd = text.slice(start, start + step / 2).indexOf('\n');
  if (lineEnd >= 0) return text.slice(start + lineEnd + 1);
  return text.slice(splitsPair(text, start) ? start + 1 : start);
}

function head(text: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));
  if (read === text.length) return text;
  const fitting = text.slice(0, read);
  return fitting.slice(0, fitting.lastIndexOf('\n') + 1) || fitting;
}

const withLineFeeds = (text: string): string => text.replaceAll('\r\n', '\n');

/** Whether `index` is inside a surrogate pair or a CRLF. */
function splitsPair(text: string, index: number): boolean {
  return index > 0 && /^(\r\n|[\uD800-\uDBFF][\uDC00-\uDFFF])$/.test(text.slice(index - 1, index + 1));
}
