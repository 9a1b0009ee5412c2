import fc from 'fast-check';
import { expect, it } from 'vitest';
import { exportMarkdown } from '../../../extension/chat/export/markdown';
import { decode, encode } from '../../../extension/chat/store/format';
import { TurnTree } from '../../../extension/chat/turn-tree';
import { linesOf, turn } from './turns';

const actions = fc.array(
  fc.record({
    window: fc.nat(1),
    kind: fc.constantFrom('ask', 'edit', 'regenerate', 'page', 'save'),
    message: fc.constantFrom('question', 'reply'),
    place: fc.nat(),
    version: fc.nat(2),
  }),
  { maxLength: 40, size: 'max' },
);

function throughFile(tree: TurnTree): TurnTree {
  const found = decode(encode({ title: null, updatedAt: new Date(0).toISOString(), tree }));
  if (found.kind !== 'sound') throw new Error('The file is damaged.');
  return found.content.tree;
}

/** The lines that the pagers lead to, from the turn at `at` on. */
function pageThrough(tree: TurnTree, at = 0): string[] {
  const lines: string[] = [];
  for (let question = 0; question < (tree.turns[at]?.versions.question.count ?? 0); question++) {
    tree.showVersion(at, 'question', question);
    for (let reply = 0; reply < tree.turns[at].versions.reply.count; reply++) {
      tree.showVersion(at, 'reply', reply);
      lines.push(linesOf(tree.turns)[at], ...pageThrough(tree, at + 1));
    }
  }
  return lines;
}

it('has each message once, for the pagers and for an export, whatever two windows do', () => {
  fc.assert(
    fc.property(actions, (all) => {
      const windows = [new TurnTree(), new TurnTree()];
      let file = new TurnTree();
      const save = (tree: TurnTree): void => {
        const shown = linesOf(tree.turns);
        tree.merge(file);
        expect(linesOf(tree.turns).slice(0, shown.length)).toEqual(shown);
        file = throughFile(tree);
        expect(linesOf(file.turns)).toEqual(linesOf(tree.turns));
      };

      const written: string[] = [];
      all.forEach(({ window, kind, message, place, version }, step) => {
        const tree = windows[window];
        const at = kind === 'ask' ? tree.turns.length : place % (tree.turns.length || 1);
        if (kind === 'save') return save(tree);
        if (kind === 'page') return tree.showVersion(at, message, version);
        const question = (kind === 'regenerate' && tree.turns[at]?.question) || `Question ${step}.`;
        tree.add(turn(question, { reply: `Reply ${step}.` }), at);
        written.push(`${question}: Reply ${step}.`);
        expect(linesOf(tree.turns).slice(at)).toEqual(written.slice(-1));
      });
      windows.forEach(save);

      const exported = exportMarkdown('', file.branches).match(/^(Question|Reply) \d+\.$/gm) ?? [];
      expect(exported.toSorted()).toEqual([...new Set(written.flatMap((line) => line.split(': ')))].sort());
      expect(pageThrough(file).sort()).toEqual(written.sort());
    }),
  );
});
