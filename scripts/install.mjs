// Runs before anything is installed, hence plain JavaScript.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

/** @param {string} path */
const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  // Standard output is kept for the results of `npm start -- COMMAND`.
  const { status } = spawnSync('npm ci --include=dev --loglevel=error', { shell: true, stdio: ['ignore', 2, 2] });
  process.exit(status ?? 1);
}
