import assert from 'node:assert/strict';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Locator } from 'playwright-core';
import { chatMl } from '../../support/random-model';
import { writeScriptedModel } from '../../support/scripted-model';
import { eventually } from '../eventually';
import type { EditorWindow } from './editor-window';

/** Each part means something to one of VS Code's labels, and Windows allows them all. */
const oddName = 'odd $(bug) [a](b) _c_';

describe('a new user', () => {
  let window: EditorWindow;
  let clicks: number;

  const button = (name: string): Locator => window.chat.getByRole('button', { name });
  const click = async (target: Locator): Promise<void> => {
    clicks++;
    await target.click();
  };
  /** With the keyboard alone, wherever the panel has put the focus. */
  const ask = async (): Promise<void> => {
    await window.chat.locator('textarea:focus').waitFor();
    await window.page.keyboard.type('Hello\n');
  };
  const answer = (text: string): Promise<void> =>
    window.chat.locator('.reply[aria-busy=false]').getByText(text).waitFor();

  before(async function () {
    window = this.window as EditorWindow;
    await rename(window.sandbox.models, `${window.sandbox.models}.aside`);
    await window.statusItem.getByText('no model').waitFor();
  });
  beforeEach(() => (clicks = 0));
  after(async () => {
    await rm(join(window.sandbox.home, '.cache/huggingface'), { recursive: true, force: true });
    await rename(`${window.sandbox.models}.aside`, window.sandbox.models);
  });

  it('with no model gets an answer in two clicks', async function () {
    const served = join(window.sandbox.folder, 'served.gguf');
    await writeScriptedModel(served, ['From ', 'the hub.'], chatMl);
    this.hub.repositories['Qwen/Qwen2.5-Coder-0.5B-Instruct-GGUF'] = { 'starter-q8_0.gguf': await readFile(served) };

    await click(window.activity('Shardscope'));
    await ask();
    await button('Download Starter Model').waitFor();
    await window.screenshot('first-use');
    await click(button('Download Starter Model'));
    await answer('From the hub.');
    await window.chat.getByText('The starter model is').waitFor();
    assert.equal(clicks, 2);
  });

  it("with a model in Hugging Face's cache gets an answer in two clicks", async () => {
    const { home, models } = window.sandbox;
    const folder = join(home, '.cache/huggingface/hub/models--owner--model/snapshots/1');
    await mkdir(folder, { recursive: true });
    await writeScriptedModel(join(folder, `${oddName}.gguf`), ['From ', 'the cache.'], chatMl);
    await rm(models, { recursive: true });
    await window.writeSettings({});
    await button('No model').waitFor();
    await window.activity('Explorer').click();

    await click(window.activity('Shardscope'));
    await ask();
    await button('Use This Model').waitFor();
    await window.screenshot('first-use-found');
    await click(button('Use This Model'));
    await answer('From the cache.');
    assert.equal(clicks, 2);
  });

  it("sees that model's name as it is spelled", async () => {
    await window.statusItem.getByText(oddName).waitFor();
    await button(oddName).click();
    await window.pickerRow(`${oddName}.gguf`).waitFor();
    assert.equal(await window.page.locator(':is(.statusbar, .quick-input-list) .codicon-bug').count(), 0);
  });

  it('picks a file that is no model, and keeps the one that is loaded', async () => {
    const path = join(window.sandbox.folder, 'pointer.gguf');
    await writeFile(path, 'version https://git-lfs.github.com/spec/v1\n');
    const [settings, loads] = [await window.readSettings(), (await window.readLog()).match(/Loaded/g)];
    await window.pickerRow('Browse').click();
    await window.answerFileDialog(path);
    await window.chat.getByRole('alert').getByText('Git LFS pointer').waitFor();

    await ask();
    await window.chat.locator('.reply[aria-busy=false]').nth(2).getByText('From the cache.').waitFor();
    assert.deepEqual([await window.readSettings(), (await window.readLog()).match(/Loaded/g)], [settings, loads]);
  });

  it('opens a second window, which has its own conversation and the same engine', async () => {
    const other = await window.openAnother();
    await other.activity('Shardscope').click();
    await other.send('Hello from here');
    await other.chat.locator('.reply').getByText('From the cache.').waitFor();
    assert.equal(await other.chat.locator('.question').count(), 1);
    const pid = await window.enginePid();
    await eventually(async () => assert.deepEqual(await window.enginePids(), [pid, pid]));
    await other.page.close();
  });

  it('restarts the engine, which is no error, and is answered by another', async () => {
    const pid = await window.enginePid();
    await window.chooseFromMenu('Restart Engine');
    await window.statusItem.getByText('Shardscope', { exact: true }).waitFor();
    await window.send('And now?');
    await window.chat.locator('.reply[aria-busy=false]').nth(3).getByText('From the cache.').waitFor();
    await eventually(async () => assert.notEqual(await window.enginePid(), pid));
  });

  it('can dismiss the offer of a model', async () => {
    await window.writeSettings({});
    await button('No Thanks').click();
    await window.startNewChat();
  });
});
