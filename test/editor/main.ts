import { messageOf } from '../../extension/protocol/errors';
import { UnavailableError } from '../../scripts/lib/system-packages';
import { runEditorSuite } from './run';

const unavailableStatus = 77;

runEditorSuite().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = error instanceof UnavailableError ? unavailableStatus : 1;
});
