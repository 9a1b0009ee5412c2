import { InputError } from './errors';

/** Bad input that a front has found by itself, and so words by itself. No layer below the fronts may use it. */
export class UsageError extends InputError {
  constructor(text: string) {
    super({ code: 'worded', text });
  }
}
