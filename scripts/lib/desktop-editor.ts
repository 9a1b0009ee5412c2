import { join } from 'node:path';
import { downloadAndUnzipVSCode, SilentReporter } from '@vscode/test-electron';
import { messageOf } from '../../extension/errors/errors';
import { cache } from './paths';
import { UnavailableError } from './system-packages';

const idleTimeoutMs = 5000;

/** Whether a window that is opened here would be seen by whoever ran the command. */
export function hasDisplay(): boolean {
  const { DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env;
  return process.platform === 'linux' ? Boolean(DISPLAY || WAYLAND_DISPLAY) : !SSH_CONNECTION;
}

/** The executable of the latest desktop VS Code, downloaded once into the cache. */
export async function downloadDesktopEditor(): Promise<string> {
  if (!hasDisplay()) throw new UnavailableError('Desktop VS Code needs a display, and there is none.');
  console.error('Looking for desktop VS Code, which is downloaded once');
  try {
    const cachePath = join(cache, 'vscode');
    return await downloadAndUnzipVSCode({ cachePath, timeout: idleTimeoutMs, reporter: new SilentReporter() });
  } catch (error) {
    throw new UnavailableError(
      `Desktop VS Code could not be downloaded (${messageOf(error)}). Install it, with \`code\` on the PATH.`,
    );
  }
}
