import * as z from 'zod';
import { abridged } from '../quoting';
import { attachmentSchema, replySchema } from '../turn';
import { TurnTree } from '../turn-tree';
import { withoutPrivate } from '../withhold';
import { format1 } from './format-1';
import { decodeVersioned, type Versioned } from './versioned-json';

/** Every later release must read the files of this one. `test/unit/chat/format-2.json` is such a file. */
export const formatVersion = 2;

export interface SavedConversation {
  /** Null until the user gives one. */
  title: string | null;
  updatedAt: string;
  tree: TurnTree;
}

export type Decoded = Versioned<SavedConversation>;

const fileSchema = z.object({
  title: z.string().nullable(),
  updatedAt: z.iso.datetime(),
  /** The ids of the versions to show. Of a message that has none here, the newest is shown. */
  chosen: z.array(z.string()),
  questions: z.array(
    z.object({
      id: z.string(),
      after: z.string().nullable(),
      question: z.string(),
      /** Indices into the file's attachments, which the versions of a question share. */
      attachments: z.array(z.int().nonnegative()),
      replies: z.array(replySchema.required({ ending: true })).min(1),
    }),
  ),
  attachments: z.array(attachmentSchema),
});

type File = z.infer<typeof fileSchema>;

const format2 = fileSchema.refine(isConnected).transform(({ chosen, questions, attachments, ...heading }) => {
  const nodes = questions.map((node) => ({
    ...node,
    attachments: node.attachments.flatMap((at) => attachments[at] ?? []),
  }));
  return { ...heading, tree: new TurnTree(nodes, chosen) };
});

export const decode = (text: string): Decoded => decodeVersioned<SavedConversation>(text, [format1, format2]);

export function encode({ title, updatedAt, tree }: SavedConversation): string {
  const attachments = [...new Set(tree.questions.flatMap((node) => node.attachments))];
  const questions = tree.questions.map((node) => ({
    ...node,
    attachments: node.attachments.map((attachment) => attachments.indexOf(attachment)),
    replies: node.replies.map((reply) => ({ ...reply, ending: reply.ending ?? { kind: 'interrupted' as const } })),
  }));
  const { chosen } = tree;
  const file: File = { title, updatedAt, chosen, questions, attachments: attachments.map(withoutPrivate) };
  return `${JSON.stringify({ version: formatVersion, ...file }, null, 1)}\n`;
}

export function titleOf({ title, tree }: Pick<SavedConversation, 'title' | 'tree'>): string {
  const [first] = tree.turns;
  const subject = first?.attachments[0]?.name.replace(/.*\//, '');
  return title ?? abridged([subject, first?.question].filter(Boolean).join(': '), 80);
}

/** No two messages have one id, and each question has its attachments and follows a reply that is listed before it. */
function isConnected({ questions, attachments }: File): boolean {
  const ids = questions.flatMap((node) => [node, ...node.replies]).map(({ id }) => id);
  const earlierReplies = new Set<string | null>([null]);
  for (const node of questions) {
    if (!earlierReplies.has(node.after) || node.attachments.some((at) => at >= attachments.length)) return false;
    for (const { id } of node.replies) earlierReplies.add(id);
  }
  return new Set(ids).size === ids.length;
}
