import { appendFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format } from 'node:util';
import Mocha from 'mocha';
import { runMocha } from '../run-mocha';

/** VS Code calls this in the extension host. The files run in the order of their names, activation first. */
export async function run(): Promise<void> {
  const results = process.env.SHARDSCOPE_TEST_RESULTS ?? '';
  // The console is shared with all of the editor's own chatter.
  Mocha.reporters.Base.consoleLog = (...values) => appendFileSync(join(results, 'report'), `${format(...values)}\n`);
  const files = readdirSync(__dirname).filter((name) => name !== 'index.js');
  const counts = await runMocha(files.sort().map((name) => join(__dirname, name)));
  writeFileSync(join(results, 'counts'), JSON.stringify(counts));
}
