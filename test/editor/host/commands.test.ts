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

  it('turn completion off everywhere, whatever was set for a language', async () => {
    const isEnabled = (languageId: string): unknown =>
      vscode.workspace.getConfiguration('shardscope', { languageId }).get('completion.enabled');
    const after = async (command: string): Promise<unknown[]> => {
      await executeCommand(`shardscope.${command}`);
      return ['markdown', 'python', 'go'].map(isEnabled);
    };
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'markdown' }));
    assert.deepEqual(await after('toggleCompletionForLanguage'), [false, true, true]);
    assert.deepEqual(await after('toggleCompletionForLanguage'), [true, true, true]);
    const forGo = vscode.workspace.getConfiguration('shardscope', { languageId: 'go' });
    await forGo.update('completion.enabled', true, vscode.ConfigurationTarget.Workspace, true);
    assert.deepEqual(await after('toggleCompletion'), [false, false, false]);

    assert.deepEqual(await after('toggleCompletionForLanguage'), [true, false, false]);
    assert.deepEqual(await after('toggleCompletion'), [false, false, false]);
    assert.deepEqual(await after('toggleCompletion'), [true, true, true]);
    assert.deepEqual(await after('toggleCompletionForLanguage'), [false, true, true]);
    assert.deepEqual(await after('toggleCompletion'), [true, true, true]);
  });
});
