import type { Engine } from '../../../extension/client/engine-client';

export interface Given {
  size: number;
  model: string;
  /** For the input's file or folder. */
  path: string;
}

/** A kind of input that has a limit. */
export interface Input {
  /** What its sizes count. */
  unit: string;
  usual: number;
  /** Past the limit. It must end in an `InputError` that matches `refusal`. */
  excessive: number;
  refusal: RegExp;
  /** Runs once for each size, outside the process that is measured. */
  write?: (given: Given) => Promise<void>;
  /** Does what is not to be measured, and returns what is. */
  prepare: (given: Given, engine: Engine) => Work | Promise<Work>;
}

export type Work = () => Promise<unknown>;
