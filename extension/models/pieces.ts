// Some publishers cut a large GGUF file into pieces of raw bytes. Unlike the parts of a split model, they must be joined.

/** `m.gguf` for `m.gguf.part1of2` or `m.gguf-split-a`, and any other path as it is. */
export const withoutPiece = (path: string): string => path.replace(/(?<=\.gguf)(\.part\d+of\d+|-split-[a-z])$/i, '');
