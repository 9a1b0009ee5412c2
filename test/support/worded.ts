import type { ErrorData } from '../../extension/errors/catalogue';

/** An error for a test that cares only for its words. */
export const worded = (text: string): ErrorData => ({ code: 'worded', text });
