import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where the editor, the command line and the engine keep what outlasts them. It may not exist yet. */
export const userDataFolder = (): string => join(platformFolder(), 'shardscope');

function platformFolder(): string {
  switch (process.platform) {
    case 'win32':
      return process.env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local');
    case 'darwin':
      return join(homedir(), 'Library', 'Application Support');
    default:
      return process.env.XDG_DATA_HOME || join(homedir(), '.local', 'share');
  }
}
