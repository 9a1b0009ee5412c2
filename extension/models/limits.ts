// How much of a model's files is read into memory. Each is ten times a large real case, or more.
// docs/guide/limits.md states them.

const mebibyte = 2 ** 20;

export const ggufLimits = {
  /** Gemma 4's, with 262,000 tokens and their merges, has 15 MiB. */
  headerBytes: 256 * mebibyte,
  tensors: 100_000,
  keys: 100_000,
};

export const checkpointLimits = {
  tokenizerBytes: 256 * mebibyte,
  /** Of any other settings file, and of the header of a safetensors file. */
  settingsBytes: 16 * mebibyte,
  tokens: 4_000_000,
  layers: 4000,
};

/** Below one folder that is searched for models. A user may name a whole drive. */
export const searchLimits = { entries: 200_000, depth: 8 };
