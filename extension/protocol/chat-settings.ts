import * as z from 'zod';

/** What the user has set under `shardscope.chat.`. What is left out is the model's own. */
export const chatSettingsSchema = z
  .object({
    systemPrompt: z.string(),
    temperature: z.number().nonnegative(),
    topK: z.int32().nonnegative(),
    topP: z.number().min(0).max(1),
    minP: z.number().min(0).max(1),
    repeatPenalty: z.number().positive(),
    maxTokens: z.int32().positive(),
  })
  .partial();

export type ChatSettings = z.infer<typeof chatSettingsSchema>;
export type ChatSettingName = keyof ChatSettings;

export const chatSettingNames = chatSettingsSchema.keyof().options;

/** Each completes "It must be …". */
export const expectedOf: Record<ChatSettingName, string> = {
  systemPrompt: 'text',
  temperature: 'a number from 0 up',
  topK: 'a whole number from 0 up',
  topP: 'a number from 0 to 1',
  minP: 'a number from 0 to 1',
  repeatPenalty: 'a number above 0',
  maxTokens: 'a whole number from 1 up',
};

export const isValidSetting = (name: ChatSettingName, value: unknown): boolean =>
  chatSettingsSchema.shape[name].safeParse(value).success;
