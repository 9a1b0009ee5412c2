import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { eventually } from '../eventually';
import { accept, closeEditors, configure, model, show } from './editing';

const { executeCommand } = vscode.commands;

async function suggestIn(marked: string): Promise<vscode.TextDocument> {
  const document = await show(marked);
  await executeCommand('shardscope.triggerCompletion');
  return document;
}

describe('inline completion, with a trained model', () => {
  afterEach(closeEditors);

  it('starts to work when a model is set, without a reload', async () => {
    await configure({ model, devices: 'cpu,cpu' });
    assert.match(await accept(await suggestIn('def add(a, b):\n    return ')), /return a ?\+ ?b$/);
  });

  it("inserts several lines in the file's line ending, by word, by line and whole", async () => {
    // However slow the machine is.
    await configure({ 'completion.timeBudget': 60_000 });
    const document = await show('class Point:\r\n    def __init__(self, x, y, z):\r\n       ');
    await executeCommand('type', { text: ' ' });
    assert.match(await accept(document, 'acceptNextWord'), /:\r\n {8}self$/);
    assert.match(await accept(document, 'acceptNextLine'), /:\r\n {8}self\.x = x\s*$/);
    assert.match(await accept(document), /:\r\n {8}self\.x = x\r\n {8}self\.y = y\r\n {8}self\.z = z/);
    await configure({ 'completion.timeBudget': undefined });
  });

  it('closes a bracket once, and goes on past it', async () => {
    const calls = 'print(a);\nprint(b);\nprint(c);\n';
    assert.equal(await accept(await suggestIn(`${calls}print(▮)`)), `${calls}print(d);`);
  });

  it('gives word by word what Tab gives', async () => {
    const code = 'names = ["a", "b"]\nages = [1, 2]\nprint(len(ages))\n';
    const whole = await accept(await suggestIn(`${code}print(▮)`));
    assert.match(whole.slice(code.length), /^print\(\w+\(.*\)\)$/);
    const document = await suggestIn(`${code}print(▮)`);
    while (document.getText().length < whole.length) await accept(document, 'acceptNextWord');
    assert.equal(document.getText(), whole);
  });

  it('has alternatives on request', async () => {
    const document = await suggestIn('colour = "');
    const likeliest = await accept(document);
    await executeCommand('undo');
    await executeCommand('shardscope.triggerCompletion');
    await executeCommand('editor.action.inlineSuggest.showNext');
    assert.notEqual(await accept(document), likeliest);
  });

  it('works in a notebook cell', async () => {
    const cell = new vscode.NotebookCellData(vscode.NotebookCellKind.Code, 'def subtract(a, b):\n    return', 'python');
    const notebook = await vscode.workspace.openNotebookDocument('jupyter-notebook', new vscode.NotebookData([cell]));
    await vscode.window.showNotebookDocument(notebook);
    const { document } = notebook.cellAt(0);
    await eventually(async () => {
      await executeCommand('notebook.cell.edit');
      assert.equal(vscode.window.activeTextEditor?.document, document);
    });
    await executeCommand('cursorBottom');
    await executeCommand('shardscope.triggerCompletion');
    assert.match(await accept(document), /return a ?- ?b$/);
  });

  it('can have a model and devices of its own', async () => {
    await configure({ model: undefined, devices: 'none', 'completion.model': model, 'completion.devices': 'cpu' });
    assert.match(await accept(await suggestIn('def multiply(a, b):\n    return ')), /return a ?\* ?b$/);
    await configure({ devices: undefined, 'completion.model': undefined, 'completion.devices': undefined });
  });
});
