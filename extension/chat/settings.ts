import { type ErrorData } from '../errors/catalogue';
import {
  type ChatSettingName,
  chatSettingNames,
  type ChatSettings,
  isValidSetting,
} from '../protocol/options/chat-settings';
import { abridged } from './quoting';

export interface ParsedSettings {
  /** Those that are set and sound. */
  settings: ChatSettings;
  /** What is wrong with the first of the others. */
  problem?: ErrorData;
}

/** `read` gives a setting by its name after `shardscope.chat.`. Empty and null values count as unset. */
export function parseChatSettings(read: (name: ChatSettingName) => unknown): ParsedSettings {
  const parsed: ParsedSettings = { settings: {} };
  for (const name of chatSettingNames) {
    const given = read(name) ?? '';
    // As in llama.cpp, any temperature below 0 is greedy too.
    const value = name === 'temperature' && typeof given === 'number' ? Math.max(0, given) : given;
    if (value === '') continue;
    if (isValidSetting(name, value)) Object.assign(parsed.settings, { [name]: value });
    else {
      parsed.problem ??= { code: 'invalidOption', name: `chat.${name}`, given: abridged(JSON.stringify(value), 60) };
    }
  }
  return parsed;
}
