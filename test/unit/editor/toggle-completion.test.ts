import { expect, it, vi } from 'vitest';
import { toggleCompletion } from '../../../extension/editor/completion/settings';

const settings = vi.hoisted(() => ({ get: () => false, inspect: vi.fn(), update: vi.fn() }));
vi.mock('vscode', () => ({
  window: {},
  workspace: { isTrusted: true, getConfiguration: () => settings },
  ConfigurationTarget: { Global: 'user', Workspace: 'workspace', WorkspaceFolder: 'folder' },
}));

it.each([
  [{ globalValue: false }, 'user', false],
  [{ globalValue: true, workspaceValue: false }, 'workspace', false],
  [{ workspaceValue: true, workspaceFolderValue: false }, 'folder', false],
  [{ workspaceFolderValue: true, globalLanguageValue: false }, 'user', true],
])('toggles the value in force among %j', async (layers, target, isForLanguage) => {
  settings.inspect.mockReturnValue(layers);
  await toggleCompletion();
  expect(settings.update).toHaveBeenLastCalledWith('completion.enabled', true, target, isForLanguage);
});
