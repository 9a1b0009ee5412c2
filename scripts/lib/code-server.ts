import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../extension/protocol/errors';
import { cache } from './paths';
import { findProgram, run } from './shell';
import { UnavailableError } from './system-packages';

const version = '4.114.0';

export interface CodeServerOptions {
  /** A folder for its settings, state and extensions. The user's own are never touched. */
  profile: string;
  /** Installed before it starts. */
  vsix?: string;
  /** Without one, whoever reaches the port is let in. */
  password?: string;
  /** By default, any free one. */
  port?: number;
  env?: NodeJS.ProcessEnv;
}

export interface CodeServer {
  url: string;
  ended: Promise<unknown>;
  stop(): Promise<void>;
}

/** Serves VS Code to a browser, on loopback only. */
export async function startCodeServer({
  profile,
  vsix,
  password,
  port = 0,
  env,
}: CodeServerOptions): Promise<CodeServer> {
  const [program, ...script] = await findOrInstall();
  await mkdir(profile, { recursive: true });
  const config = join(profile, 'config.yaml');
  await writeFile(config, password ? `auth: password\npassword: "${password}"\n` : 'auth: none\n', { mode: 0o600 });

  const args = [
    ...script,
    '--config',
    config,
    '--user-data-dir',
    profile,
    '--extensions-dir',
    join(profile, 'extensions'),
  ];
  const options = { env: { ...withoutEditorVariables(process.env), EXTENSIONS_GALLERY: '{}', ...env } };
  if (vsix) await run(program, [...args, '--install-extension', vsix, '--force'], options);

  const switches = ['telemetry', 'update-check', 'workspace-trust', 'getting-started-override', 'proxy'];
  args.push('--bind-addr', `127.0.0.1:${port}`, '--ignore-last-opened', ...switches.map((name) => `--disable-${name}`));
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const ended = once(child, 'exit');

  const url = await new Promise<string>((resolve, reject) => {
    let output = '';
    const read = (chunk: Buffer): void => {
      output = (output + chunk.toString()).slice(-2000);
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(output)?.[1];
      if (address) resolve(address);
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    ended.then(() => reject(new Error(`code-server ended before it listened:\n${output}`)), reject);
  });
  const stop = async (): Promise<void> => {
    child.kill();
    await ended;
  };
  return { url, ended, stop };
}

/** The command that runs code-server: the one in the cache, else the one on the PATH, else one installed now. */
async function findOrInstall(): Promise<[string, ...string[]]> {
  const prefix = join(cache, `code-server-${version}`);
  const installed = join(prefix, 'installed');
  // bin/code-server would take whichever Node is on the PATH, and it needs its own.
  const pinned: [string, string] = [join(prefix, 'bin/node'), join(prefix, 'share/code-server/out/node/entry.js')];
  if (existsSync(installed)) return pinned;

  const onPath = findProgram('code-server');
  if (onPath) return [onPath];

  const remedy = 'Put code-server on the PATH, or micromamba, which installs it from conda-forge.';
  const conda = findProgram('micromamba', 'mamba', 'conda');
  if (!conda) throw new UnavailableError(`code-server is not installed. ${remedy}`);
  console.error(`Installing code-server ${version}`);
  await rm(prefix, { recursive: true, force: true });
  try {
    await run(conda, [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      prefix,
      '--channel',
      'conda-forge',
      `code-server=${version}`,
    ]);
  } catch (error) {
    throw new UnavailableError(`code-server could not be installed: ${messageOf(error)} ${remedy}`);
  }
  await writeFile(installed, '');
  return pinned;
}

/** In an editor's terminal these would make code-server talk to that editor, or override its port and password. */
function withoutEditorVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const inherited = /^(VSCODE_|CODE_SERVER_|PORT$|(HASHED_)?PASSWORD$)/;
  return Object.fromEntries(Object.entries(env).filter(([name]) => !inherited.test(name)));
}
