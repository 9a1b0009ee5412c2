import { starterModel } from '../support/starter-model';
import { runHostSuite } from './run-host-suite';
import { runWindowSuite } from './run-window-suite';

/** Tests the built extension in a real VS Code. Rejects with an `UnavailableError` if none can be had. */
export async function runEditorSuite(): Promise<void> {
  const model = await starterModel();
  await runHostSuite(model);
  await runWindowSuite(model);
}
