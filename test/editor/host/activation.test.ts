import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { sharedEngine } from '../../../extension/client/engine-location';
import manifest from '../../../package.json';

describe('activation', () => {
  const extension = vscode.extensions.getExtension(`${manifest.publisher}.${manifest.name}`);
  assert.ok(extension);
  before(() => extension.activate());

  it('starts no engine and loads no native code', () => {
    const { log } = sharedEngine(join(extension.extensionPath, 'dist'));
    assert.deepEqual(readdirSync(dirname(log)), []);
    const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
    assert.deepEqual(
      sharedObjects.filter((path) => /shardscope\.node|ggml|llama/.test(path)),
      [],
    );
  });

  it('registers every command that the manifest declares', async () => {
    const registered = await vscode.commands.getCommands();
    assert.deepEqual(
      manifest.contributes.commands.filter(({ command }) => !registered.includes(command)),
      [],
    );
  });
});
