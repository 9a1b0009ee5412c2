import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { eventually } from '../eventually';
import { closeEditors, configure } from './editing';

const { executeCommand } = vscode.commands;

async function ask(question: string): Promise<string> {
  const [model] = await vscode.lm.selectChatModels({ vendor: 'shardscope' });
  let reply = '';
  for await (const piece of (await model.sendRequest([vscode.LanguageModelChatMessage.User(question)])).text) {
    reply += piece;
  }
  return reply;
}

describe('a bug report', () => {
  before(async () => {
    await configure({ model: process.env.SHARDSCOPE_TEST_TOOL_MODEL, 'chat.systemPrompt': 'Call me Ishmael.' });
    await eventually(async () => assert.match(await ask('Is it raining in Bergen?'), /Let me look/));
  });
  after(async () => {
    await configure({ model: undefined, 'chat.systemPrompt': undefined });
    await closeEditors();
  });

  it('has the devices, the settings and the log, but nothing that was said', async () => {
    await executeCommand('shardscope.reportBug');
    const { document } = vscode.window.activeTextEditor;
    assert.equal(document.languageId, 'markdown');
    for (const part of [/Devices.*cpu/is, /shardscope\.model: .*caller\.gguf/, /Loaded caller for chat/]) {
      assert.match(document.getText(), part);
    }
    assert.doesNotMatch(document.getText(), /Bergen|Let me look|Oslo|Ishmael/);
  });
});
