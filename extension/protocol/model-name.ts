/** The name that a model goes by: its file's, without the extension or the number of a part. */
export const nameOfModelFile = (fileName: string): string => fileName.replace(/(-\d{5}-of-\d{5})?\.gguf$/i, '');
