import { setImmediate as settle } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { workspaceProblems } from '../../../../extension/editor/chat/attach/problems';

const getDiagnostics = vi.hoisted(() => vi.fn());
vi.mock('vscode', () => ({
  languages: { getDiagnostics },
  workspace: { textDocuments: [] },
  DiagnosticSeverity: { Error: 0, Warning: 1 },
}));
vi.mock('../../../../extension/editor/chat/current-editor', () => ({ nameOf: String }));

it('judges many files at once but not all, and leaves out the problems of the excluded', async () => {
  const files = Array.from({ length: 200 }, (_, index) => `file${index}.py`);
  const problem = { range: { start: { line: 0 } }, severity: 0, message: 'Wrong.' };
  getDiagnostics.mockReturnValue(files.map((file) => [file, [problem]]));
  let [open, mostOpen] = [0, 0];
  const exclusionOfFile = async (file: string) => {
    mostOpen = Math.max(mostOpen, ++open);
    await settle();
    open--;
    return ['file1.py', 'file199.py'].includes(file) ? undefined : 'Excluded.';
  };
  const { text } = await workspaceProblems({ exclusionOfFile });
  expect(text.match(/file\d+/g)).toEqual(['file1', 'file199']);
  expect(mostOpen).toBe(64);
});
