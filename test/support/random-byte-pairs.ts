import { field, type Fields } from '../../extension/models/gguf/encoding';

/** Byte-pair tokenizers spell each byte as a printable character: its own if it has one, or else one from U+0100 on. */
function byteSpellings(): string[] {
  let next = 0x100;
  const isPrintable = (byte: number) => (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte !== 0xad);
  return Array.from({ length: 256 }, (_, byte) => String.fromCharCode(isPrintable(byte) ? byte : next++));
}

/** A tokenizer for a random model of 512 tokens, in which up to 32 of one of these characters in a row are one token. */
export function bytePairFields(preTokenizer: string, characters: string[]): Fields {
  const bytes = byteSpellings();
  const merges: string[][] = [];
  for (const character of characters) {
    const [first, ...rest] = [...Buffer.from(character)].map((byte) => bytes[byte]);
    let token = first;
    for (let step = 0; step < rest.length + 5; step++) {
      const next = rest[step] ?? token;
      merges.push([token, next]);
      token += next;
    }
  }
  const controls = ['<unk>', '<s>', '</s>', '<|im_start|>', '<|im_end|>'];
  const known = [...controls, ...bytes, ...merges.map((pair) => pair.join(''))];
  const tokens = Array.from({ length: 512 }, (_, index) => known[index] ?? `w${index}`);
  const [normal, control] = [1, 3];
  return {
    'tokenizer.ggml.model': field.string('gpt2'),
    'tokenizer.ggml.pre': field.string(preTokenizer),
    'tokenizer.ggml.tokens': field.strings(tokens),
    'tokenizer.ggml.token_type': field.int32s(tokens.map((_, index) => (index < controls.length ? control : normal))),
    'tokenizer.ggml.merges': field.strings(merges.map((pair) => pair.join(' '))),
  };
}
