import * as z from 'zod';

const turnSchema = z.object({
  question: z.string(),
  /** Markdown. */
  reply: z.string(),
  /** What the reader should know of how the reply ended, such as that the context is full. */
  notes: z.array(z.string()),
  error: z.string().nullable(),
  tokensPerSecond: z.number().nullable(),
});

const activitySchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('loading'), fraction: z.number() }),
  z.object({ kind: z.literal('reading'), fraction: z.number() }),
  z.object({ kind: z.literal('writing') }),
]);

/** What stands between the user and a reply, or has just been cleared away. */
const setupSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('offer') }),
  z.object({ kind: z.literal('noModel') }),
  z.object({ kind: z.literal('downloading'), text: z.string(), fraction: z.number() }),
  z.object({ kind: z.literal('downloadFailed'), text: z.string() }),
  /** A setting, the model's file or a device is wrong. */
  z.object({ kind: z.literal('problem'), text: z.string() }),
]);

const stateSchema = z.object({
  turns: z.array(turnSchema),
  /** A question that is asked as soon as a model has loaded. */
  waiting: z.string().nullable(),
  activity: activitySchema.nullable(),
  setup: setupSchema.nullable(),
  /** Which starter model was taken, and why. It follows this many turns. */
  announcement: z.object({ text: z.string(), afterTurns: z.int() }).nullable(),
  model: z.object({ name: z.string(), devices: z.string() }).nullable(),
});

/** From the extension, which owns the conversation, to the chat panel. */
export const toChatSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('state'), state: stateSchema }),
  z.object({ kind: z.literal('activity'), activity: activitySchema }),
  /** Continues the last turn's reply. */
  z.object({ kind: z.literal('text'), text: z.string() }),
  /** Hands back a question that was not asked. */
  z.object({ kind: z.literal('draft'), text: z.string() }),
]);

/** From the chat panel to the extension. */
export const fromChatSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('send'), text: z.string().regex(/\S/) }),
  z.object({ kind: z.literal('copy'), text: z.string() }),
  z.object({ kind: z.literal('command'), command: z.enum(['selectModel', 'selectDevices', 'openSettings']) }),
  z.object({ kind: z.enum(['ready', 'stop', 'retry', 'download', 'cancelDownload', 'dismissOffer']) }),
]);

export type ChatState = z.infer<typeof stateSchema>;
export type ChatTurn = z.infer<typeof turnSchema>;
export type ChatActivity = z.infer<typeof activitySchema>;
export type ChatSetup = z.infer<typeof setupSchema>;
export type ToChat = z.infer<typeof toChatSchema>;
export type FromChat = z.infer<typeof fromChatSchema>;
