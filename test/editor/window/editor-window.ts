import assert from 'node:assert/strict';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { FrameLocator, Locator, Page } from 'playwright-core';
import { saveScreenshot } from '../../support/chromium';
import { eventually } from '../eventually';
import type { Sandbox } from '../sandbox';

const ourWebview = 'iframe.webview[src*="extensionId=shardscope.shardscope"]';

/** A VS Code window in a browser, as its user sees and works it. */
export class EditorWindow {
  readonly chat: FrameLocator;
  readonly graph: FrameLocator;
  readonly statusItem: Locator;
  private readonly settingsFile: string;

  constructor(
    readonly page: Page,
    readonly sandbox: Sandbox,
  ) {
    const inside = (selector: string): FrameLocator => page.frameLocator(selector).frameLocator('#active-frame');
    this.chat = inside(`${ourWebview}[src*="purpose=webviewView"]`);
    this.graph = inside(`${ourWebview}:not([src*="purpose=webviewView"])`);
    this.statusItem = page.locator('[id="shardscope.shardscope.shardscope.status"]');
    this.settingsFile = join(sandbox.profile, 'Machine/settings.json');
  }

  async clickActivity(name: string): Promise<void> {
    await this.page.locator(`.activitybar .action-label[aria-label^="${name}"]`).click();
  }

  /** The row of the open picker that has this text. */
  pickerRow(text: string): Locator {
    return this.page.locator('.quick-input-list .monaco-list-row', { hasText: text }).first();
  }

  async chooseFromMenu(label: string): Promise<void> {
    await this.statusItem.click();
    await this.pickerRow(label).click();
  }

  /** Types a path, or a command after `>`, and chooses the row with that text. */
  async quickOpen(query: string, row: string): Promise<void> {
    await this.page.locator('.command-center-center').click();
    await this.page.locator('.quick-input-box input').fill(query);
    await this.pickerRow(row).click();
  }

  /** Leaves one editor open, so that `graph` finds one page. */
  async openAlone(path: string): Promise<void> {
    // The picker reuses its rows, so on a busy machine a click can land on a recent file.
    await eventually(async () => {
      await this.closeEditors();
      await this.quickOpen(path, basename(path));
      await this.page.getByRole('tab', { name: basename(path) }).waitFor({ timeout: 10_000 });
    });
  }

  async closeEditors(): Promise<void> {
    await this.quickOpen('>View: Close All Editors', 'Close All Editors');
    await this.page.locator(`${ourWebview}:not([src*="purpose=webviewView"])`).waitFor({ state: 'detached' });
  }

  /** Answers the save dialog, and gives what was written. */
  async saveAs(name: string): Promise<string> {
    const path = join(this.sandbox.workspace, name);
    const input = this.page.locator('.quick-input-box input');
    await this.page.locator('.quick-input-list .monaco-list-row').first().waitFor();
    await input.fill(path);
    await input.press('Enter');
    let text = '';
    await eventually(async () => assert.notEqual((text = await readFile(path, 'utf8')), ''));
    return text;
  }

  /** Creates a file and opens it with the cursor at its end. Returns its path. */
  async openFile(name: string, content: string): Promise<string> {
    const path = join(this.sandbox.workspace, name);
    await writeFile(path, content);
    await this.quickOpen(path, name);
    await this.page.locator(`.monaco-editor.focused[data-uri$="${name}"]`).waitFor();
    await this.page.keyboard.press('ControlOrMeta+End');
    return path;
  }

  async send(question: string): Promise<void> {
    const input = this.chat.getByRole('textbox', { name: 'Message' });
    await input.fill(question);
    await input.press('Enter');
    await this.chat.locator('.question', { hasText: question }).last().waitFor();
  }

  /** Waits for `expected` in the latest reply, then stops it: a small model can go on for minutes. */
  async readReplyUntil(expected: RegExp): Promise<void> {
    const reply = this.chat.locator('.reply:last-of-type');
    await reply.locator('.markdown', { hasText: expected }).waitFor();
    await this.chat.getByRole('textbox').press('Escape');
    await this.chat.getByRole('button', { name: 'Send' }).waitFor();
  }

  /** The settings of machine scope, which a remote window keeps in a file of their own. */
  async readSettings(): Promise<object> {
    return JSON.parse(await readFile(this.settingsFile, 'utf8')) as object;
  }

  writeSettings(settings: object): Promise<void> {
    return writeFile(this.settingsFile, JSON.stringify(settings));
  }

  /** The text of the extension's output channel. */
  async readLog(): Promise<string> {
    const folder = join(this.sandbox.profile, 'logs');
    const file = (await readdir(folder, { recursive: true })).find((path) => path.endsWith('Shardscope.log'));
    assert.ok(file, 'The output channel has no file.');
    return readFile(join(folder, file), 'utf8');
  }

  /** The process of the engine that this window last connected to. */
  async enginePid(): Promise<number> {
    const pid = Number([...(await this.readLog()).matchAll(/engine, process (\d+)/g)].at(-1)?.[1]);
    assert.ok(pid > 1, 'The log names no engine process.');
    return pid;
  }

  screenshot(name: string): Promise<void> {
    return saveScreenshot(this.page, name);
  }
}
