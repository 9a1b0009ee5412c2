import { buildAll } from './lib/build-all';
import { root } from './lib/paths';
import { main } from './lib/shell';
import { writeVsix } from './lib/vsix';

main(async () => {
  await buildAll();
  console.error(`Install it with: code --install-extension "${await writeVsix(root)}"`);
});
