import { messageOf } from '../../extension/errors/errors';
import { UnavailableError } from '../../scripts/lib/system-packages';

/** Ends a script that scripts/lib/suites.ts runs: with status 77 if it cannot run here, and else with 1. */
export function exitWith(error: unknown) {
  console.error(messageOf(error));
  process.exitCode = error instanceof UnavailableError ? 77 : 1;
}
