/** A file's text as an editor shows it: UTF-8 or UTF-16, without the byte-order mark. */
export function decodeText(bytes: Uint8Array): string {
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  return new TextDecoder(mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8').decode(bytes);
}

/** Control characters, what XML forbids, and the marks that reverse the text after them. */
const unprintable = /[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;

/** A name from a file as one line, which is safe in a terminal, in XML and in DOT. */
export const printable = (text: string): string => text.replace(unprintable, '\ufffd');

export const printableLines = (text: string): string => text.split(/\r?\n/).map(printable).join('\n');

/** `toLocaleString` would build this anew for each number. It is lazy because it takes milliseconds to build. */
let integers: Intl.NumberFormat | undefined;

/** `40000` is `40,000`. */
export const formatInteger = (value: number): string => (integers ??= new Intl.NumberFormat('en-US')).format(value);
