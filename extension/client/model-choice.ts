import { InputError } from '../errors/errors';
import type { Role } from '../protocol/engine-api';
import type { EngineConfig } from '../protocol/options/engine-config';
import { engineOptionNames, parseEngineOptions } from './engine-options';

/** What the settings say of the model for one role. */
export type ModelChoice =
  { kind: 'chosen'; config: EngineConfig } | { kind: 'none' } | { kind: 'invalid'; message: string };

type OptionName = keyof EngineConfig;

/** `read` gives a setting by its name after `shardscope.`, or undefined if the user has not set it. */
export function chooseModel(role: Role, read: (setting: string) => unknown): ModelChoice {
  const isSet = (setting: string): boolean => /\S/.test((read(setting) as string | undefined) ?? '');
  const overridden = role === 'completion' ? overrides.filter(({ option }) => isSet(`completion.${option}`)) : [];
  const settingOf = (name: OptionName): string =>
    overridden.some(({ option }) => option === name) ? `completion.${name}` : name;
  if (!isSet(settingOf('model'))) return { kind: 'none' };

  const names = engineOptionNames.filter((name) => !overridden.some(({ drops }) => drops.includes(name)));
  const options = Object.fromEntries(names.map((name) => [name, read(settingOf(name))])) as { model: string };
  try {
    return {
      kind: 'chosen',
      config: parseEngineOptions(options, (name) => `The setting shardscope.${settingOf(name)}`),
    };
  } catch (error) {
    if (error instanceof InputError) return { kind: 'invalid', message: error.message };
    throw error;
  }
}

/** The options that completion can set for itself, and those that then no longer fit. */
const overrides: { option: OptionName; drops: OptionName[] }[] = [
  { option: 'model', drops: ['lora', 'draft', 'projector', 'chatTemplate'] },
  { option: 'devices', drops: ['mode', 'split', 'memory'] },
];
