// `npm run bench:keystrokes` profiles a real extension host while it is typed into.

import { buildAll } from '../../scripts/lib/build-all';
import { starterModel } from '../support/starter-model';
import { exitWith } from '../support/unavailable';
import { runHostSuite } from './run-host-suite';

buildAll()
  .then(starterModel)
  .then((model) => runHostSuite(model, 'keystrokes.benchmark.ts'))
  .catch(exitWith);
