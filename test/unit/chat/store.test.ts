import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFile, open, readdir, readFile, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Catalogue } from '../../../extension/chat/store/catalogue';
import { ConversationStore } from '../../../extension/chat/store/conversation-store';
import { scratchFolder } from '../../support/scratch-folder';
import { turn } from './turns';

function openStore(folder = scratchFolder()) {
  const setAside: string[] = [];
  const store = new ConversationStore(folder, (path) => setAside.push(path));
  const questionsOf = async (id: string) => (await store.read(id))?.turns.map(({ question }) => question);
  return { store, folder, setAside, questionsOf };
}

/** Makes the next write of a file put down half of its text, and fail. */
async function fillDiskInMidWrite(): Promise<void> {
  const handle = await open(import.meta.filename);
  await handle.close();
  const write = vi.spyOn(Object.getPrototypeOf(handle) as typeof handle, 'writeFile');
  onTestFinished(() => write.mockRestore());
  write.mockImplementationOnce(async function (this: typeof handle, text) {
    await this.write(String(text).slice(0, String(text).length / 2));
    throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
  });
}

/** A process that saves another turn in the conversation, and is killed when it has written half of the file. */
async function killInMidWrite(folder: string, id: string): Promise<void> {
  const contents = `
    import { open } from 'node:fs/promises';
    import { ConversationStore } from '../../../extension/chat/store/conversation-store';
    Object.getPrototypeOf(await open(process.execPath)).writeFile = async function (text) {
      await this.write(text.slice(0, text.length / 2));
      process.kill(process.pid, 'SIGKILL');
    };
    const [folder, id] = process.argv.slice(2);
    const store = new ConversationStore(folder, () => {});
    const { turns, revision } = await store.read(id);
    await store.save([...turns, ...turns], { id, revision });`;
  const outfile = join(scratchFolder(), 'writer.mjs');
  const stdin = { contents, resolveDir: import.meta.dirname };
  await build({ stdin, outfile, bundle: true, platform: 'node', format: 'esm' });
  expect(await once(spawn(process.execPath, [outfile, folder, id]), 'exit')).toEqual([null, 'SIGKILL']);
}

describe('the store', () => {
  // Users have such files. If this fails, mend the reader and leave the fixture as it is.
  it('opens a file of format 1, and keeps all of it when it saves it again', async () => {
    const { store, folder } = openStore();
    const fixture = join(import.meta.dirname, 'format-1.json');
    await copyFile(fixture, join(folder, 'old.json'));
    const { title, turns } = JSON.parse(await readFile(fixture, 'utf8'));
    const read = (await store.read('old'))!;
    expect(read).toMatchObject({ title, turns });
    await store.save(read.turns, { id: 'old', revision: read.revision });
    expect(await store.read('old')).toMatchObject({ title, turns });
  });

  it('loses nothing to a kill in mid-write, and clears up after it', async () => {
    const { store, folder, questionsOf } = openStore();
    const saved = await store.save([turn('One')]);
    await killInMidWrite(folder, saved.id);
    expect(await questionsOf(saved.id)).toEqual(['One']);

    const leftovers = (await readdir(folder)).filter((name) => name !== `${saved.id}.json`);
    expect(leftovers).toHaveLength(2);
    for (const name of leftovers) await utimes(join(folder, name), 0, 0);
    await store.save([turn('One'), turn('Two')], saved);
    expect(await store.list()).toHaveLength(1);
    expect(await readdir(folder)).toEqual([`${saved.id}.json`]);
    expect(await questionsOf(saved.id)).toEqual(['One', 'Two']);
  });

  it('loses nothing to a full disk', async () => {
    const { store, folder, questionsOf } = openStore();
    const saved = await store.save([turn('One')]);
    await fillDiskInMidWrite();
    await expect(store.save([turn('One'), turn('Two')], saved)).rejects.toThrow('no space');
    expect(await questionsOf(saved.id)).toEqual(['One']);
    expect(await readdir(folder)).toEqual([`${saved.id}.json`]);
  });

  it('loses nothing to two windows that save and rename at once', async () => {
    const left = openStore();
    const right = openStore(left.folder);
    const seen = await left.store.save([turn('One')]);
    const [one, other] = await Promise.all([
      left.store.save([turn('One'), turn('Left')], seen),
      right.store.save([turn('One'), turn('Right')], seen),
      right.store.rename(seen.id, 'Both'),
    ]);
    expect(await left.questionsOf(one.id)).toEqual(['One', 'Left']);
    expect(await left.questionsOf(other.id)).toEqual(['One', 'Right']);
    expect((await left.store.read(seen.id))?.title).toBe('Both');
  });

  it.each(['', '{"version": 1, "turns": [', '{"version": 1, "turns": 7}', '\0\0\0'])(
    'sets the damaged file %j aside, and does not write over it',
    async (text) => {
      const { store, folder, setAside, questionsOf } = openStore();
      const saved = await store.save([turn('One')]);
      await writeFile(join(folder, `${saved.id}.json`), text);
      await store.save([turn('One'), turn('Two')], saved);
      expect(await readFile(setAside[0], 'utf8')).toBe(text);
      expect(await questionsOf(saved.id)).toEqual(['One', 'Two']);
    },
  );

  it("leaves a later release's file as it is, and lists the others", async () => {
    const { store, folder, setAside } = openStore();
    const [text, path] = ['{"version": 2}', join(folder, 'newer.json')];
    await writeFile(path, text);
    await store.save([turn('One')], { id: 'newer', revision: '' });
    await expect(store.rename('newer', 'Other')).rejects.toThrow('Update Shardscope');
    expect(await new Catalogue(store).search('')).toMatchObject({
      conversations: [{ title: 'One' }],
      problems: [expect.stringContaining('format 2')],
    });
    expect([await readFile(path, 'utf8'), setAside]).toEqual([text, []]);
  });

  it('keeps to its folder, and to its user', async () => {
    const { store, folder } = openStore();
    await expect(store.delete('../other')).rejects.toThrow('does not name a conversation');
    const { id } = await store.save([turn('One')]);
    expect((await stat(join(folder, `${id}.json`))).mode & 0o077).toBe(0);
  });
});
