import { join } from 'node:path';
import { InputError } from '../../extension/errors/errors';
import { fetchStarterModel } from '../../extension/models/starter';
import { cache } from '../../scripts/lib/paths';
import { UnavailableError } from '../../scripts/lib/system-packages';

/** The path of a trained model. The first call on a machine downloads it, as the product does on first use. */
export async function starterModel(): Promise<string> {
  const starter = await fetchStarterModel({ folder: join(cache, 'models') }).catch((error: unknown) => {
    throw error instanceof InputError ? new UnavailableError(error.message) : error;
  });
  return starter.path;
}
