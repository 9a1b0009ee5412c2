import { quantisationIn } from './quantisation';

/** The name that a model goes by: its file's, without the extension or the number of a part. */
export const nameOfModelFile = (fileName: string): string => fileName.replace(/(-\d{5}-of-\d{5})?\.gguf$/i, '');

/** The same for every part of one split model. */
export const withoutPart = (path: string): string => path.replace(/-\d{5}(?=-of-\d{5}\.gguf$)/i, '');

export const wordsOf = (name: string): string[] => name.toLowerCase().match(/[\p{L}\d]+/gu) ?? [];

/** A model that was quantised with one has `imatrix` in its name too, but also its quantisation. */
export const isImportanceMatrixName = (path: string): boolean => /imatrix[^/]*$/i.test(path) && !quantisationIn(path);

const drafterWord = '(mtp|nextn|eagle|dflash|dspark|draft|assistant)';

export const isDrafterWord = (word: string): boolean => new RegExp(String.raw`^${drafterWord}\d?$`).test(word);

/** llama.cpp starts a drafter's file name with its kind, and publishers do the same with its folder. */
export const startsAsDrafter = (path: string): boolean =>
  new RegExp(String.raw`(^|/)${drafterWord}(\d|s|ers?)?[-_./]`, 'i').test(path);

/** A drafter scores higher than the model that it drafts for, even if that has prediction heads of its own. */
export const drafterScore = (path: string): number =>
  (path.match(new RegExp(`(?<![a-z])${drafterWord}`, 'gi'))?.length ?? 0) + Number(startsAsDrafter(path));
