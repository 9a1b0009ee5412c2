// npm runs this before it packs the project, also for an install from git, and after it installs a checkout's own packages.

import { realpathSync } from 'node:fs';
import { buildAll } from './lib/build-all';
import { root } from './lib/paths';
import { main } from './lib/shell';

const { INIT_CWD: startFolder = root, npm_command: command = '' } = process.env;
const isOwnInstall = ['ci', 'install'].includes(command) && realpathSync(startFolder) === realpathSync(root);
if (!isOwnInstall) main(buildAll);
