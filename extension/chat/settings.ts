import { chatSettingNames, expectedOf, isValidSetting, type ChatSettings } from '../protocol/options/chat-settings';
import { abridged } from './quoting';

export interface ParsedSettings {
  /** Those that are set and sound. */
  settings: ChatSettings;
  /** What is wrong with the first of the others, and how to mend it. */
  problem?: string;
}

/** `read` gives a setting by its name after `shardscope.chat.`. Empty and null values count as unset. */
export function parseChatSettings(read: (name: string) => unknown): ParsedSettings {
  const parsed: ParsedSettings = { settings: {} };
  for (const name of chatSettingNames) {
    const given = read(name) ?? '';
    // As in llama.cpp, any temperature below 0 is greedy too.
    const value = name === 'temperature' && typeof given === 'number' ? Math.max(0, given) : given;
    if (value === '') continue;
    if (isValidSetting(name, value)) Object.assign(parsed.settings, { [name]: value });
    else {
      parsed.problem ??= `The setting shardscope.chat.${name} is ${abridged(JSON.stringify(value), 60)}. It must be ${expectedOf[name]}.`;
    }
  }
  return parsed;
}
