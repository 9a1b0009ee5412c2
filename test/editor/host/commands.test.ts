import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { eventually } from '../eventually';

const { executeCommand } = vscode.commands;

describe('commands', () => {
  afterEach(() => executeCommand('workbench.action.closeAllEditors'));

  it('open one graph panel, however often asked, and another once it is closed', async () => {
    const labels = (): string[] => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ label }) => label));
    for (let round = 0; round < 2; round++) {
      await executeCommand('shardscope.showComputeGraph');
      await executeCommand('shardscope.showComputeGraph');
      await eventually(() => assert.deepEqual(labels(), ['Compute Graph']));
      await executeCommand('workbench.action.closeAllEditors');
      await eventually(() => assert.deepEqual(labels(), []));
    }
  });

  it("toggle completion where it is set: for the file's language if it is set there", async () => {
    const isEnabled = (languageId: string): unknown =>
      vscode.workspace.getConfiguration('shardscope', { languageId }).get('completion.enabled');
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'markdown' }));
    await executeCommand('shardscope.toggleCompletion');
    assert.deepEqual([isEnabled('markdown'), isEnabled('python')], [false, false]);
    await executeCommand('shardscope.toggleCompletion');

    const forMarkdown = vscode.workspace.getConfiguration('shardscope', { languageId: 'markdown' });
    await forMarkdown.update('completion.enabled', true, vscode.ConfigurationTarget.Global, true);
    await executeCommand('shardscope.toggleCompletion');
    assert.deepEqual([isEnabled('markdown'), isEnabled('python')], [false, true]);
  });
});
