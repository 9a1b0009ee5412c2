import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { constants } from 'node:os';
import { join } from 'node:path';
import { buildAll } from './lib/build-all';
import { ensureCodeServer, startCodeServer } from './lib/code-server';
import { downloadDesktopEditor, hasDisplay } from './lib/desktop-editor';
import { ensureProfile } from './lib/editor-profile';
import { freePort } from './lib/free-port';
import { build, dist, root, workingFolder } from './lib/paths';
import { findProgram, main, run } from './lib/shell';
import { UnavailableError } from './lib/system-packages';
import { writeVsix } from './lib/vsix';

/** The browser keeps the editor's state by address, so a steady port keeps it from one start to the next. */
const usualPort = 7427;

main(async () => {
  await buildAll();
  const args = process.argv.slice(2);
  if (args.length > 0) {
    runCommandLine(args);
    return;
  }
  for (const open of [openDesktopEditor, serveEditor]) {
    try {
      await open();
      return;
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      console.error(error.message);
    }
  }
  console.error('No editor can be had here, so this is the terminal chat.');
  runCommandLine(['chat']);
});

function runCommandLine(args: string[]): void {
  // Ctrl+C is for the command line, where it stops a reply.
  process.on('SIGINT', () => undefined);
  const options = { cwd: workingFolder, stdio: 'inherit' } as const;
  const { status, signal } = spawnSync(process.execPath, [join(dist, 'cli.js'), ...args], options);
  process.exitCode = signal ? 128 + constants.signals[signal] : (status ?? 1);
}

async function openDesktopEditor(): Promise<void> {
  const args = ['--new-window', `--extensionDevelopmentPath=${root}`];
  const installed = hasDisplay() && findProgram('code');
  if (installed) return run(installed, args);
  const executable = await downloadDesktopEditor();
  await run(executable, [...args, `--user-data-dir=${await ensureProfile(join(build, 'desktop-profile'))}`]);
}

async function serveEditor(): Promise<void> {
  // Before the extension is packed for it.
  await ensureCodeServer();
  const password = randomBytes(12).toString('hex');
  const server = await startCodeServer({
    profile: await ensureProfile(join(build, 'code-server-profile')),
    vsix: await writeVsix(build),
    password,
    port: await freePort(usualPort),
  });
  console.log(`\nVS Code with Shardscope: ${server.url}/?folder=${encodeURIComponent(workingFolder)}`);
  console.log(`Password: ${password}`);
  console.error('\nOpen the Shardscope icon in the activity bar. Ctrl+C here ends it.');
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => void server.stop());
  await server.ended;
}
