import * as z from 'zod';
import { abridged } from '../quoting';
import { turnSchema, type Turn } from '../turn';
import { withoutPrivate } from '../withhold';
import { decodeVersioned, type Versioned } from './versioned-json';

/** Every later release must read the files of this one. `test/unit/chat/format-1.json` is such a file. */
export const formatVersion = 1;

const conversationSchema = z.object({
  /** Null until the user gives one. */
  title: z.string().nullable(),
  updatedAt: z.iso.datetime(),
  /** Changes whenever the turns do, so that a window can tell that another has written. */
  revision: z.string(),
  turns: z.array(turnSchema.refine(({ ending }) => ending !== undefined)),
});

export type SavedConversation = z.infer<typeof conversationSchema>;

export type Decoded = Versioned<SavedConversation>;

export function encode(conversation: SavedConversation): string {
  const turns = conversation.turns.map((turn): Turn => ({
    ...withoutPrivate(turn),
    ending: turn.ending ?? { kind: 'interrupted' },
  }));
  return `${JSON.stringify({ version: formatVersion, ...conversation, turns }, null, 1)}\n`;
}

export const decode = (text: string): Decoded => decodeVersioned(text, formatVersion, conversationSchema);

export function titleOf({ title, turns: [first] }: Pick<SavedConversation, 'title' | 'turns'>): string {
  const subject = first?.attachments[0]?.name.replace(/.*\//, '');
  return title ?? abridged([subject, first?.question].filter(Boolean).join(': '), 80);
}
