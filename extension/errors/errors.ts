/** Something the user can put right. The message names the cause and the remedy, and is shown as it is. */
export class InputError extends Error {
  override readonly name: string = 'InputError';
}

/** The model cannot run as it was loaded, whatever it is asked. What is known of it may be out of date. */
export class ModelError extends InputError {
  override readonly name = 'ModelError';
}

/** The engine process ended while it was needed. The next request starts another. */
export class EngineStoppedError extends Error {
  override readonly name = 'EngineStoppedError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Ours, or the addon's of the same meaning. */
export function isInputError(error: unknown): boolean {
  return error instanceof InputError || codeOf(error) === 'input';
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): unknown {
  return error instanceof Error && 'code' in error ? error.code : undefined;
}
