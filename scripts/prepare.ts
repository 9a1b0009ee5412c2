import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { buildAll } from './lib/build-all';
import { root, workingFolder } from './lib/paths';
import { main } from './lib/shell';

// Windows spells a drive's letter in either case.
const isInCheckout = relative(realpathSync(workingFolder), realpathSync(root)) === '';
const isOwnInstall = isInCheckout && ['ci', 'install'].includes(process.env.npm_command ?? '');
if (!isOwnInstall) main(buildAll);
