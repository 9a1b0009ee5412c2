import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { insertCode } from '../../../extension/editor/chat/code/insert-code';
import { eventually } from '../eventually';
import { closeEditors, show } from './editing';

describe("inserting a reply's code", () => {
  afterEach(closeEditors);

  it("keeps it as text, at the cursor's indentation", async () => {
    const document = await show('def f():\n    ▮', 'insert.py');
    await insertCode({ code: 'a = "$1 ${TM_FILENAME} \\\\}"\nb = a', language: 'python' });
    assert.equal(document.getText(), 'def f():\n    a = "$1 ${TM_FILENAME} \\\\}"\n    b = a');
  });

  it('makes a new file of its language if none is open', async () => {
    await eventually(() => assert.deepEqual(vscode.window.visibleTextEditors, []));
    await insertCode({ code: 'fn f() {}', language: 'rs' });
    const { document } = vscode.window.activeTextEditor!;
    assert.deepEqual([document.languageId, document.getText()], ['rust', 'fn f() {}\n']);
  });
});
