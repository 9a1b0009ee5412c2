import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The folders of one editor run. Nothing of the user's own editor, models or engine is within its reach. */
export interface Sandbox {
  folder: string;
  profile: string;
  workspace: string;
  models: string;
  env: Record<string, string>;
}

const quietSettings = {
  'chat.disableAIFeatures': true,
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'git.enabled': false,
  'json.schemaDownload.enable': false,
  'telemetry.telemetryLevel': 'off',
  'typescript.disableAutomaticTypeAcquisition': true,
  'update.mode': 'none',
  'workbench.enableExperiments': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
  // Lets a test switch the theme through the browser's colour scheme.
  'window.autoDetectColorScheme': true,
  // Word suggestions would take the Tab that accepts ghost text.
  'editor.quickSuggestions': { other: 'off' },
};

export async function withSandbox(use: (sandbox: Sandbox) => Promise<void>): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'shardscope-'));
  const [profile, workspace, models] = [join(folder, 'profile'), join(folder, 'project'), join(folder, 'models')];
  try {
    for (const path of [join(profile, 'User'), workspace, models]) await mkdir(path, { recursive: true });
    await writeFile(join(profile, 'User/settings.json'), JSON.stringify(quietSettings));
    await use({ folder, profile, workspace, models, env: { XDG_RUNTIME_DIR: folder, SHARDSCOPE_MODELS: models } });
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
