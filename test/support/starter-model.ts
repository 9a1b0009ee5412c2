import { join } from 'node:path';
import { fetchStarterModel } from '../../extension/models/starter';
import { cache } from '../../scripts/lib/paths';

/** The path of a trained model. The first call on a machine downloads it, as the product does on first use. */
export async function starterModel(): Promise<string> {
  return (await fetchStarterModel({ folder: join(cache, 'models') })).path;
}
