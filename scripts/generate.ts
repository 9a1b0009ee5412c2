// `npm run generate` writes the manifest's settings and their page from the table of options.

import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { root } from './lib/paths';
import { generatedFiles } from './lib/settings';
import { main } from './lib/shell';

main(async () => {
  for (const [path, text] of Object.entries(await generatedFiles())) await writeFile(join(root, path), text);
});
