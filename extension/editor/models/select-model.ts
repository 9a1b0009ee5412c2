import * as vscode from 'vscode';
import { draftFileOf } from '../../protocol/options/engine-config';
import { readModelChoice, resetSettings, writeSetting } from '../settings/settings';

/** Gives the model at `path` a job. What was set for the chat's earlier model may suit this one or not. */
export async function selectModel(setting: 'model' | 'completion.model' | 'draft', path: string): Promise<void> {
  const earlier = readModelChoice('chat');
  await writeSetting(setting, path);
  if (setting !== 'model' || earlier.kind !== 'chosen' || earlier.config.model === path) return;

  const files = { ...earlier.config, draft: draftFileOf(earlier.config) };
  const kept = (['lora', 'projector', 'draft', 'chatTemplate'] as const).filter((name) => files[name]);
  if (kept.length === 0) return;
  const names = new Intl.ListFormat('en').format(kept.map((name) => `shardscope.${name}`));
  void vscode.window
    .showWarningMessage(`This model also runs with ${names}, which you set for the one before.`, 'Clear')
    .then((clear) => clear && resetSettings(kept));
}
