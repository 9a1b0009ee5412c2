import * as z from 'zod';
import { formatInteger } from '../../base/text';
import { samplingSchema } from '../engine-api';

/** Of a question or a system prompt. About as much as the largest contexts hold. */
export const maxTypedCharacters = 1_000_000;

/** What the user has set under `shardscope.chat.`. What is left out is the model's own. */
export const chatSettingsSchema = z
  .object({
    systemPrompt: z.string().max(maxTypedCharacters),
    ...samplingSchema.shape,
    maxTokens: z.int32().positive(),
  })
  .partial();

export type ChatSettings = z.infer<typeof chatSettingsSchema>;
export type ChatSettingName = keyof ChatSettings;

export const chatSettingNames = chatSettingsSchema.keyof().options;

/** Each completes "It must be …". */
export const expectedOf: Record<ChatSettingName, string> = {
  systemPrompt: `text of at most ${formatInteger(maxTypedCharacters)} characters`,
  temperature: 'a number from 0 up',
  topK: 'a whole number from 0 up',
  topP: 'a number from 0 to 1',
  minP: 'a number from 0 to 1',
  repeatPenalty: 'a number above 0',
  maxTokens: 'a whole number from 1 up',
};

export const isValidSetting = (name: ChatSettingName, value: unknown): boolean =>
  chatSettingsSchema.shape[name].safeParse(value).success;
