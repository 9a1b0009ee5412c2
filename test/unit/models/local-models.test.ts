import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { listLocalModels, modelsFolder } from '../../../extension/models/local-models';
import { refusal, scratchFolder, writeBareModel, writeSplitModel } from './files';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

it.each([
  ['linux', {}, join(homedir(), '.local/share/shardscope/models')],
  ['linux', { XDG_DATA_HOME: '/data' }, join('/data/shardscope/models')],
  ['darwin', {}, join(homedir(), 'Library/Application Support/shardscope/models')],
  ['win32', { LOCALAPPDATA: '/local' }, join('/local/shardscope/models')],
  ['darwin', { SHARDSCOPE_MODELS: 'mine' }, resolve('mine')],
] as const)('on %s with %j the folder is %s', (platform, variables, expected) => {
  vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  for (const [name, value] of Object.entries({ SHARDSCOPE_MODELS: '', XDG_DATA_HOME: '', ...variables })) {
    vi.stubEnv(name, value);
  }
  expect(modelsFolder()).toBe(expected);
});

it('lists each usable model once, by name', async () => {
  const folder = scratchFolder();
  vi.stubEnv('SHARDSCOPE_MODELS', folder);
  for (const name of ['more', '.downloads']) mkdirSync(join(folder, name));
  const nested = await writeBareModel(join(folder, 'more', 'a.GGUF'));
  const [split] = await writeSplitModel(join(folder, 'b'));
  const plain = await writeBareModel(join(folder, 'c.gguf'));
  await writeBareModel(join(folder, '.downloads', 'unfinished.gguf'));
  await writeBareModel(join(folder, 'd.gguf.partial'));
  writeFileSync(join(folder, 'broken.gguf'), 'GGUF');

  expect((await listLocalModels()).map(({ path }) => path)).toEqual([nested, split, plain]);
});

it('lists nothing before the folder exists, and says so if it is a file', async () => {
  const folder = join(scratchFolder(), 'models');
  vi.stubEnv('SHARDSCOPE_MODELS', folder);
  expect(await listLocalModels()).toEqual([]);
  writeFileSync(folder, '');
  expect(await refusal(listLocalModels())).toContain('The models folder cannot be read');
});
