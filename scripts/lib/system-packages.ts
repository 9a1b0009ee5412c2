import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { withLock } from '../../extension/system/lock';
import { cache } from './paths';
import { findProgram, run } from './shell';

/** Something that the build or a suite needs cannot be had on this machine. The message says how to get it. */
export class UnavailableError extends Error {}

interface Need {
  /** Debian and Ubuntu packages. */
  packages: string[];
  /** Its path, if it is installed. */
  find(): string | undefined;
}

const program = (packages: string[], ...names: string[]): Need => ({ packages, find: () => findProgram(...names) });
const file = (packages: string[], ...paths: string[]): Need => ({ packages, find: () => paths.find(existsSync) });

const needs = {
  git: program(['git'], 'git'),
  cmake: program(['cmake'], 'cmake'),
  compiler: program(['g++', 'make'], 'c++', 'cl'),
  chromium: program(['chromium', 'fonts-dejavu-core'], 'chromium', 'chromium-browser', 'google-chrome'),
  clang: program(['clang'], 'clang', 'clang-14'),
  'clang-format': program(['clang-format'], 'clang-format'),
  'clang-tidy': program(['clang-tidy'], 'clang-tidy'),
  googletest: file(
    ['libgtest-dev'],
    ...['/usr', '/usr/local', '/opt/homebrew'].map((prefix) => `${prefix}/include/gtest/gtest.h`),
  ),
  lavapipe: file(
    ['mesa-vulkan-drivers', 'libvulkan1'],
    ...['lvp_icd.x86_64.json', 'lvp_icd.aarch64.json', 'lvp_icd.json'].map((name) => `/usr/share/vulkan/icd.d/${name}`),
  ),
} satisfies Record<string, Need>;

/** The path of a system package's program or file. Installs it where that takes no password. */
export async function ensureInstalled(name: keyof typeof needs): Promise<string> {
  const need: Need = needs[name];
  if (!need.find() && findProgram('apt-get') && (isRoot() || canSudo())) {
    console.error(`Installing ${need.packages.join(', ')}`);
    await mkdir(cache, { recursive: true });
    // An update fails, and does not wait, while another is running.
    await withLock(join(cache, 'apt.lock'), async () => {
      await aptGet('update');
      await aptGet('install', '--yes', '--no-install-recommends', ...need.packages);
    });
  }
  const path = need.find();
  if (!path) {
    throw new UnavailableError(`${name} is not installed. On Debian: sudo apt-get install ${need.packages.join(' ')}`);
  }
  return path;
}

const isRoot = (): boolean => process.getuid?.() === 0;
const canSudo = (): boolean => spawnSync('sudo', ['--non-interactive', 'true']).status === 0;

function aptGet(...args: string[]): Promise<void> {
  const command = ['DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', '-o', 'DPkg::Lock::Timeout=300', ...args];
  return isRoot() ? run('env', command) : run('sudo', ['env', ...command]);
}
