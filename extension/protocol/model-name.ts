/** The name that a model goes by: its file's, without the extension or the number of a part. */
export const nameOfModelFile = (fileName: string): string => fileName.replace(/(-\d{5}-of-\d{5})?\.gguf$/i, '');

/** The same for every part of one split model. */
export const withoutPart = (path: string): string => path.replace(/-\d{5}(?=-of-\d{5}\.gguf$)/i, '');
