import { buildAll } from './lib/build-all';
import { main } from './lib/shell';

main(buildAll);
