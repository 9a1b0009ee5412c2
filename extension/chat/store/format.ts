import * as z from 'zod';
import { abridged } from '../quoting';
import { turnSchema, type Turn } from '../turn';
import { withholding } from '../withhold';

/** Every later release must read the files of this one. `test/unit/chat/format-1.json` is such a file. */
export const formatVersion = 1;

const fileSchema = z.object({
  version: z.literal(formatVersion),
  /** Null until the user gives one. */
  title: z.string().nullable(),
  updatedAt: z.iso.datetime(),
  /** Changes whenever the turns do, so that a window can tell that another has written. */
  revision: z.string(),
  turns: z.array(turnSchema),
});

export type SavedConversation = Omit<z.infer<typeof fileSchema>, 'version'>;

export type Decoded =
  { kind: 'sound'; conversation: SavedConversation } | { kind: 'newer'; version: number } | { kind: 'damaged' };

export function encode(conversation: SavedConversation): string {
  const turns = withholding(conversation.turns, ({ isPrivate = false }) => isPrivate).map((turn): Turn => ({
    ...turn,
    ending: turn.ending ?? { kind: 'interrupted' },
  }));
  return `${JSON.stringify({ version: formatVersion, ...conversation, turns }, null, 1)}\n`;
}

export function decode(text: string): Decoded {
  const json = parseJson(text);
  const version = z.object({ version: z.int() }).safeParse(json).data?.version ?? 0;
  if (version > formatVersion) return { kind: 'newer', version };
  const file = fileSchema.safeParse(json).data;
  if (!file?.turns.every(({ ending }) => ending)) return { kind: 'damaged' };
  const { title, updatedAt, revision, turns } = file;
  return { kind: 'sound', conversation: { title, updatedAt, revision, turns } };
}

export function titleOf({ title, turns: [first] }: Pick<SavedConversation, 'title' | 'turns'>): string {
  const subject = first?.attachments[0]?.name.replace(/.*\//, '');
  return title ?? abridged([subject, first?.question].filter(Boolean).join(': '), 80);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
