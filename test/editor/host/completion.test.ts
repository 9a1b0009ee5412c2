import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { eventually } from '../eventually';

const { executeCommand } = vscode.commands;
const model = process.env.SHARDSCOPE_TEST_MODEL;

async function configure(values: Record<string, unknown>): Promise<void> {
  for (const [name, value] of Object.entries(values)) {
    await vscode.workspace.getConfiguration('shardscope').update(name, value, vscode.ConfigurationTarget.Global);
  }
}

/** Opens `content` unsaved, accepts the suggestion at its end, and returns what that added. */
async function acceptSuggestion(content: string): Promise<string> {
  const document = await vscode.workspace.openTextDocument({ language: 'python', content });
  const end = document.positionAt(content.length);
  await vscode.window.showTextDocument(document, { selection: new vscode.Range(end, end) });
  await executeCommand('editor.action.inlineSuggest.trigger');
  return eventually(async () => {
    await executeCommand('editor.action.inlineSuggest.commit');
    assert.notEqual(document.getText(), content);
    return document.getText().slice(content.length);
  });
}

describe('inline completion, with a trained model', () => {
  afterEach(() => executeCommand('workbench.action.revertAndCloseActiveEditor'));

  it('starts to work when a model is set, without a reload', async () => {
    await configure({ model, devices: 'cpu,cpu' });
    assert.match(await acceptSuggestion('def add(a, b):\n    return '), /^a ?\+ ?b$/);
  });

  it("inserts several lines in the file's line ending", async () => {
    const added = await acceptSuggestion('class Point:\r\n    def __init__(self, x, y):');
    assert.match(added, /^\r\n {8}self\.x = x\r\n {8}self\.y = y/);
  });

  it('can have a model and devices of its own', async () => {
    await configure({ model: undefined, devices: 'none', 'completion.model': model, 'completion.devices': 'cpu' });
    assert.match(await acceptSuggestion('def multiply(a, b):\n    return '), /^a ?\* ?b$/);
  });
});
