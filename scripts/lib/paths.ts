import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const root = resolve(__dirname, '../..');
export const dist = join(root, 'dist');
export const build = join(root, 'build');

/** Downloads and tools, shared by all checkouts. Safe to delete. */
export const cache =
  process.env.SHARDSCOPE_BUILD_CACHE ??
  join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'shardscope-build');
