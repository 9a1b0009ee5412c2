import * as z from 'zod';

// These are also the turns of format 1, in `store/format.ts`. A change must still read the files that exist.

const count = z.int().nonnegative();

/** Where an attachment is from. The line and the column are from 0. */
const originSchema = z.object({ uri: z.string(), line: count, column: count });

const textAttachmentSchema = z.object({
  kind: z.enum(['selection', 'file', 'problems']),
  /** Such as `src/main.py:3-9`. */
  name: z.string(),
  language: z.string(),
  /** Null if it was private, and so not saved. */
  text: z.string().nullable(),
  /** The user let the model read it, though the privacy rules exclude it. It is neither saved nor exported. */
  isPrivate: z.boolean().optional(),
  origin: originSchema.optional(),
  /** The reply's code is for another file, as tests are, and so is not applied at `origin`. */
  isReadOnly: z.boolean().optional(),
});

const imageAttachmentSchema = z.object({
  kind: z.literal('image'),
  name: z.string(),
  /** The file, in base64. Null if it was private, and so not saved. */
  data: z.string().nullable(),
  isPrivate: z.boolean().optional(),
  origin: originSchema.optional(),
});

const endingSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('generated'),
    finish: z.enum(['stop', 'length', 'context', 'cancelled']),
    promptTokens: count,
    reusedTokens: count,
    generatedTokens: count,
    draftedTokens: count,
    acceptedTokens: count,
    tokensPerSecond: z.number(),
    /** How many of the oldest turns did not fit in the context. */
    omittedTurns: count,
  }),
  z.object({ kind: z.literal('cancelled') }),
  z.object({ kind: z.literal('failed'), message: z.string() }),
  /** The window ended while the reply was being written. */
  z.object({ kind: z.literal('interrupted') }),
]);

export const turnSchema = z.object({
  question: z.string(),
  attachments: z.array(z.union([textAttachmentSchema, imageAttachmentSchema])),
  reasoning: z.string(),
  /** Markdown. */
  reply: z.string(),
  /** The model that replied, as it was loaded. */
  author: z.object({ name: z.string(), devices: z.array(z.string()), context: count, canSee: z.boolean() }).optional(),
  /** Absent while the reply is being written. */
  ending: endingSchema.optional(),
});

export type Turn = z.infer<typeof turnSchema>;
export type Ending = z.infer<typeof endingSchema>;
export type TextAttachment = z.infer<typeof textAttachmentSchema>;
export type ImageAttachment = z.infer<typeof imageAttachmentSchema>;
export type Attachment = TextAttachment | ImageAttachment;
