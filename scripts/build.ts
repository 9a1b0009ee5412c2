// `npm run build` builds `dist`. `npm run build -- asan` compiles the tests of that suite instead, and leaves `dist` alone.

import { buildAll } from './lib/build-all';
import { main } from './lib/shell';
import { addressSanitizers, buildNativeTests } from './lib/suites';

main(async () => {
  const what = process.argv.slice(2).join(' ');
  if (what !== '' && what !== 'asan') throw new Error(`There is no build "${what}". Name none, or asan.`);
  await (what === 'asan' ? buildNativeTests(addressSanitizers) : buildAll());
});
