import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFile, open, readdir, readFile, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Autosave } from '../../../extension/chat/store/autosave';
import { Catalogue } from '../../../extension/chat/store/catalogue';
import { ConversationStore } from '../../../extension/chat/store/conversation-store';
import { scratchFolder } from '../../support/scratch-folder';
import { saveNew, treeOf, turn } from './turns';

function openStore(folder = scratchFolder()) {
  const setAside: string[] = [];
  const store = new ConversationStore(folder, (path) => setAside.push(path));
  const questionsOf = async (id: string) => (await store.read(id))?.tree.questions.map(({ question }) => question);
  /** A window that has read the conversation, and added a question to it. */
  const goOn = async (id: string, question: string) => {
    const { title, tree } = (await store.read(id))!;
    const autosave = new Autosave(store, tree, () => undefined, { id, title });
    tree.add(turn(question));
    return autosave;
  };
  return { store, folder, setAside, questionsOf, goOn, saveOne: () => saveNew(store, treeOf(turn('One'))) };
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

/** A process that renames the conversation, and is killed when it has written half of the file. */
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
    await store.rename(id, 'Killed');`;
  const outfile = join(scratchFolder(), 'writer.mjs');
  const stdin = { contents, resolveDir: import.meta.dirname };
  const banner = { js: "const require = (await import('node:module')).createRequire(import.meta.url);" };
  await build({ stdin, outfile, bundle: true, platform: 'node', format: 'esm', banner });
  expect(await once(spawn(process.execPath, [outfile, folder, id]), 'exit')).toEqual([null, 'SIGKILL']);
  // Its lock lapses.
  await utimes(join(folder, `${id}.json.locked`), 0, 0);
}

describe('the store', () => {
  it('leaves a file of format 1 as it is until the conversation goes on', async () => {
    const { store, folder, questionsOf, goOn } = openStore();
    const [fixture, path] = [join(import.meta.dirname, 'format-1.json'), join(folder, 'old.json')];
    await copyFile(fixture, path);
    const autosave = await goOn('old', 'More');
    await autosave.catchUp();
    expect(await readFile(path)).toEqual(await readFile(fixture));
    await autosave.save();
    expect(await questionsOf('old')).toEqual(['Fix this.', 'Why?', 'Go on.', 'Und für Kreise? 🙂', 'More']);
    expect((await store.read('old'))?.title).toBe('Areas');
  });

  it('loses nothing to a kill in mid-write, and clears up after it', async () => {
    const { store, folder, questionsOf, goOn, saveOne } = openStore();
    const id = await saveOne();
    await killInMidWrite(folder, id);
    expect(await questionsOf(id)).toEqual(['One']);

    const leftovers = (await readdir(folder)).filter((name) => name !== `${id}.json`);
    expect(leftovers).toHaveLength(2);
    for (const name of leftovers) await utimes(join(folder, name), 0, 0);
    await (await goOn(id, 'Two')).save();
    expect(await store.list()).toHaveLength(1);
    expect(await readdir(folder)).toEqual([`${id}.json`]);
    expect(await questionsOf(id)).toEqual(['One', 'Two']);
  });

  it('loses nothing to a full disk', async () => {
    const { folder, questionsOf, goOn, saveOne } = openStore();
    const id = await saveOne();
    const autosave = await goOn(id, 'Two');
    await fillDiskInMidWrite();
    await autosave.save();
    expect(autosave.failure).toContain('is full');
    expect(await questionsOf(id)).toEqual(['One']);
    expect(await readdir(folder)).toEqual([`${id}.json`]);
  });

  it('loses nothing to two windows that save and rename at once', async () => {
    const { store, questionsOf, goOn, saveOne } = openStore();
    const id = await saveOne();
    const [left, right] = [await goOn(id, 'Left'), await goOn(id, 'Right')];
    await Promise.all([left.save(), right.save(), store.rename(id, 'Both')]);
    expect((await questionsOf(id))?.sort()).toEqual(['Left', 'One', 'Right']);
    expect((await store.read(id))?.title).toBe('Both');
  });

  it('does not let a save that is under way undo a deletion', async () => {
    const { store, saveOne } = openStore();
    const id = await saveOne();
    let deleted: Promise<void> | undefined;
    await store.update(id, (found) => {
      deleted = store.delete(id);
      return found?.kind === 'sound' ? { ...found.content, title: 'long '.repeat(1e6) } : undefined;
    });
    await deleted;
    expect(await store.list()).toEqual([]);
  });

  it.each(['', '{"version": 1, "turns": [', '{"version": 1, "turns": 7}', '{"version": 2}', '\0\0\0'])(
    'sets the damaged file %j aside, and does not write over it',
    async (text) => {
      const { folder, setAside, questionsOf, goOn, saveOne } = openStore();
      const id = await saveOne();
      const autosave = await goOn(id, 'Two');
      await writeFile(join(folder, `${id}.json`), text);
      await autosave.save();
      expect(await readFile(setAside[0], 'utf8')).toBe(text);
      expect(await questionsOf(id)).toEqual(['One', 'Two']);
    },
  );

  it("leaves a later release's file as it is, goes on in a copy, and lists the others", async () => {
    const { store, folder, setAside } = openStore();
    const [text, path, onNews] = ['{"version": 3}', join(folder, 'newer.json'), vi.fn()];
    await writeFile(path, text);
    await new Autosave(store, treeOf(turn('One')), onNews, { id: 'newer', title: null }).save();
    await expect(store.rename('newer', 'Other')).rejects.toThrow('Update Shardscope');
    expect(await new Catalogue(store).search('')).toMatchObject({
      conversations: [{ title: 'One' }],
      problems: [expect.stringContaining('format 3')],
    });
    expect([await readFile(path, 'utf8'), setAside, onNews.mock.calls]).toEqual([text, [], [['copied']]]);
  });

  it('keeps to its folder, and to its user', async () => {
    const { store, folder, saveOne } = openStore();
    await expect(store.delete('../other')).rejects.toThrow('does not name a conversation');
    expect((await stat(join(folder, `${await saveOne()}.json`))).mode & 0o077).toBe(0);
  });
});
