import { expect, it, vi } from 'vitest';
import { toggleCompletion, toggleCompletionForLanguage } from '../../../extension/editor/completion/toggle';

/** The values that are set, by place: `global`, `workspace` or `workspaceFolder`, and any language after a space. */
const state = vi.hoisted(() => ({ values: {} }));

vi.mock('vscode', () => {
  const getConfiguration = (_, { languageId = undefined } = {}) => {
    const places = ['workspaceFolder', 'workspace', 'global'];
    const inspect = () => ({
      ...Object.fromEntries(places.map((place) => [`${place}Value`, state.values[place]])),
      ...Object.fromEntries(places.map((place) => [`${place}LanguageValue`, state.values[`${place} ${languageId}`]])),
      languageIds: Object.keys(state.values).flatMap((key) => key.split(' ').slice(1)),
    });
    const inForce = [...places.map((place) => `${place} ${languageId}`), ...places];
    return {
      inspect,
      get: () => inForce.map((key) => state.values[key]).find((value) => value !== undefined) ?? true,
      async update(_, value, place, isForLanguage) {
        const key = isForLanguage ? `${place} ${languageId}` : place;
        if (value === undefined) delete state.values[key];
        else state.values[key] = value;
      },
    };
  };
  return {
    window: { activeTextEditor: { document: { languageId: 'python', uri: {} } } },
    workspace: { isTrusted: true, workspaceFolders: [{ uri: {} }], getConfiguration },
    ConfigurationTarget: { Global: 'global', Workspace: 'workspace', WorkspaceFolder: 'workspaceFolder' },
  };
});

it.each([
  [{ 'global python': true }, { global: false }],
  [
    { 'global go': true, 'workspaceFolder c': true, 'global rust': false, workspace: true },
    { global: false, 'global rust': false, workspace: false },
  ],
  [
    { global: false, 'global go': false },
    { global: true, 'global go': false },
  ],
  [{ 'workspace python': false }, {}],
  [
    { global: false, workspaceFolder: false },
    { global: false, workspaceFolder: true },
  ],
])('toggles completion from %j to %j', async (before, after) => {
  state.values = { ...before };
  await toggleCompletion();
  expect(state.values).toEqual(after);
});

it('leaves nothing behind of a language that was turned off and on again', async () => {
  state.values = {};
  await toggleCompletionForLanguage();
  expect(state.values).toEqual({ 'global python': false });
  await toggleCompletionForLanguage();
  expect(state.values).toEqual({});
});
