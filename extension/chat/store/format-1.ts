// Format 1 has one version of each turn. `test/unit/chat/format-1.json` is such a file.

import { createHash } from 'node:crypto';
import * as z from 'zod';
import { askedSchema, partsOf, replySchema } from '../turn';
import { TurnTree, type QuestionNode } from '../turn-tree';

const turnSchema = askedSchema.extend({
  reasoning: z.string(),
  reply: z.string(),
  author: replySchema.shape.author,
  ending: replySchema.shape.ending.unwrap(),
});

/** Reads a file of format 1 as a conversation of today. */
export const format1 = z
  .object({ title: z.string().nullable(), updatedAt: z.iso.datetime(), turns: z.array(turnSchema) })
  .transform(({ turns, ...heading }) => ({ ...heading, tree: new TurnTree(questionsOf(turns)) }));

function questionsOf(turns: z.infer<typeof turnSchema>[]): QuestionNode[] {
  let after: string | null = null;
  return turns.map(({ question, attachments, reasoning, reply: text, ...rest }) => {
    const id = idOf(after, question, attachments);
    const reply = { id: idOf(id, reasoning, text), parts: partsOf({ reasoning, text }), ...rest };
    const node = { id, after, question, attachments, replies: [reply] };
    after = reply.id;
    return node;
  });
}

/** Two windows that read the same file must give a message the same id, or merging would double it. */
const idOf = (...content: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(content)).digest('hex').slice(0, 32);
