import type { ConversationSummary, SearchResult } from '../../protocol/chat-view';
import { messageOf } from '../../protocol/errors';
import { abridged } from '../quoting';
import type { ConversationStore } from './conversation-store';
import { titleOf, type SavedConversation } from './format';

interface Entry extends Omit<ConversationSummary, 'excerpt'> {
  stamp: string;
  /** The questions, the names of their attachments, and the replies. */
  text: string;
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
      .filter(({ title, text }) => words.every((word) => word.test(title) || word.test(text)))
      .sort((one, other) => other.updatedAt.localeCompare(one.updatedAt))
      .map(({ id, title, updatedAt, messages, text }) => {
        const word = words.find((candidate) => !candidate.test(title));
        return { id, title, updatedAt, messages, excerpt: word ? excerptAt(text, text.search(word)) : null };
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
  const { updatedAt, turns } = conversation;
  const texts = turns.flatMap(({ question, attachments, reply }) => [
    question,
    ...attachments.map(({ name }) => name),
    reply,
  ]);
  return { id, stamp, title: titleOf(conversation), updatedAt, messages: 2 * turns.length, text: texts.join('\n') };
}

function excerptAt(text: string, index: number): string {
  const start = Math.max(0, index - 20);
  const before = text.slice(start, index);
  return abridged((start === 0 ? before : before.replace(/^\S*\s?/, '…')) + text.slice(index, index + 200), 100);
}
