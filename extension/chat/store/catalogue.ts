import { messageOf } from '../../errors/errors';
import type { ConversationSummary, SearchResult } from '../../protocol/chat-view';
import { abridged } from '../quoting';
import { textOf, type Reply } from '../turn';
import type { ConversationStore } from './conversation-store';
import { titleOf, type SavedConversation } from './format';

interface Entry extends Omit<ConversationSummary, 'excerpt' | 'foundIn'> {
  stamp: string;
  /** Those of the shown turns come first. */
  passages: Passage[];
}

/** A question with the names of its attachments, or a reply. */
interface Passage {
  text: string;
  /** The reply that must be shown for the passage to be seen, if it is not shown now. */
  hiddenAt: string | undefined;
}

/** Searches the saved conversations. It reads a file again only when that has changed. */
export class Catalogue {
  private entries = new Map<string, Entry>();

  constructor(private readonly store: ConversationStore) {}

  /** Those that have every word of `query`, in any case, latest first. */
  async search(query: string): Promise<SearchResult> {
    const problems = await this.refresh();
    const words = (query.match(/\S+/g) ?? []).map(
      (word) => new RegExp(word.replace(/[^\w\u0080-\uffff]/g, '\\$&'), 'i'),
    );
    const conversations = [...this.entries.values()]
      .filter(({ title, passages }) => words.every((word) => word.test(title) || findIn(passages, word)))
      .sort((one, other) => other.updatedAt.localeCompare(one.updatedAt))
      .map(({ id, title, updatedAt, messages, passages }) => {
        const word = words.find((candidate) => !candidate.test(title));
        const found = word && findIn(passages, word);
        const excerpt = found ? excerptAt(found.text, found.text.search(word)) : null;
        return { id, title, updatedAt, messages, excerpt, foundIn: found?.hiddenAt };
      });
    return { query, conversations, problems };
  }

  /** Returns why each file that it could not read is missing. */
  private async refresh(): Promise<string[]> {
    const entries = new Map<string, Entry>();
    const problems: string[] = [];
    for (const { id, stamp } of await this.store.list()) {
      try {
        const known = this.entries.get(id);
        const entry = known?.stamp === stamp ? known : entryOf(id, stamp, await this.store.read(id));
        if (entry) entries.set(id, entry);
      } catch (error) {
        problems.push(messageOf(error));
      }
    }
    this.entries = entries;
    return problems;
  }
}

function entryOf(id: string, stamp: string, conversation: SavedConversation | undefined): Entry | undefined {
  if (!conversation) return undefined;
  const { updatedAt, tree } = conversation;
  const shown = new Set(tree.turns.map(({ reply }) => reply));
  const passageOf = (text: string, replies: Reply[]): Passage => ({
    text,
    hiddenAt: replies.some((reply) => shown.has(reply)) ? undefined : replies.at(-1)?.id,
  });
  const passages = tree.questions
    .flatMap(({ question, attachments, replies }) => [
      passageOf([question, ...attachments.map(({ name }) => name)].join('\n'), replies),
      ...replies.map((reply) => passageOf(textOf(reply), [reply])),
    ])
    .sort((one, other) => Number(one.hiddenAt !== undefined) - Number(other.hiddenAt !== undefined));
  return { id, stamp, title: titleOf(conversation), updatedAt, messages: passages.length, passages };
}

const findIn = (passages: Passage[], word: RegExp): Passage | undefined => passages.find(({ text }) => word.test(text));

function excerptAt(text: string, index: number): string {
  const start = Math.max(0, index - 20);
  const before = text.slice(start, index);
  return abridged((start === 0 ? before : before.replace(/^\S*\s?/, '…')) + text.slice(index, index + 200), 100);
}
