import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { readModelChoice, readModelFolders } from '../../../extension/editor/settings/settings';
import { eventually } from '../eventually';
import { configure, writeWorkspaceFile } from './editing';

const files = { model: '/theirs.gguf', lora: '/theirs.gguf', draft: '/theirs.gguf', projector: '/theirs.gguf' };
const ofChat = { ...files, devices: 'cpu,cpu,cpu', modelFolders: ['/theirs'] };
const ofCompletion = { model: '/theirs.gguf', devices: 'cpu,cpu,cpu' };

const under = (prefix: string, values: object) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [`${prefix}.${name}`, value]));
const spelledOut = { ...under('shardscope', ofChat), ...under('shardscope.completion', ofCompletion) };

describe("a workspace's settings", () => {
  const writeSettings = async (settings: object, context?: number) => {
    await writeWorkspaceFile('.vscode/settings.json', JSON.stringify({ ...settings, 'shardscope.context': context }));
    await eventually(() => {
      assert.equal(vscode.workspace.getConfiguration('shardscope').inspect('context').workspaceValue, context);
    });
  };
  before(() => configure({ model: '/mine.gguf', devices: undefined }));
  after(async () => {
    await writeSettings({});
    await configure({ model: undefined });
  });

  Object.entries({
    'by their names': spelledOut,
    'for a language': { '[python]': spelledOut },
    'in an object': { shardscope: { ...ofChat, completion: ofCompletion } },
    "in completion's object": { 'shardscope.completion': ofCompletion },
  }).forEach(([spelling, settings], index) => {
    it(`set the context, but no file, folder or device ${spelling}`, async () => {
      const context = 512 * (index + 1);
      await writeSettings(settings, context);
      const choice = { kind: 'chosen', config: { model: '/mine.gguf', context } };
      assert.deepEqual([readModelChoice('chat'), readModelChoice('completion')], [choice, choice]);
      assert.deepEqual(readModelFolders(), []);
    });
  });
});
