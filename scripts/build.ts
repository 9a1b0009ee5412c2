// `npm run build` builds `dist`. `npm run build -- asan` compiles the tests of that suite instead, and leaves `dist` alone.

import { buildAll } from './lib/build-all';
import { main } from './lib/shell';
import { addressSanitizers, buildNativeTests } from './lib/suites';

main(async () => {
  await (process.argv.includes('asan') ? buildNativeTests(addressSanitizers) : buildAll());
});
