import { randomUUID } from 'node:crypto';
import type { ConversationStore } from '../../../extension/chat/store/conversation-store';
import { partsOf, textOf, type Attachment, type Reply, type Turn } from '../../../extension/chat/turn';
import { TurnTree } from '../../../extension/chat/turn-tree';

type Changes = Partial<Reply> & { attachments?: Attachment[]; reasoning?: string; reply?: string };

export function turn(question: string, changes: Changes = {}): Turn {
  const { attachments = [], reasoning = '', reply: text = 'Yes.', ...rest } = changes;
  const parts = partsOf({ reasoning, text });
  return { question, attachments, reply: { id: randomUUID(), parts, ending: { kind: 'cancelled' }, ...rest } };
}

export function treeOf(...turns: Turn[]): TurnTree {
  const tree = new TurnTree();
  for (const one of turns) tree.add(one);
  return tree;
}

/** Each as `question: reply`. */
export const linesOf = (turns: readonly Turn[]): string[] =>
  turns.map(({ question, reply }) => `${question}: ${textOf(reply)}`);

/** Gives the id of the new conversation. */
export async function saveNew(store: ConversationStore, tree: TurnTree): Promise<string> {
  const id = randomUUID();
  await store.update(id, () => ({ title: null, updatedAt: new Date().toISOString(), tree }));
  return id;
}
