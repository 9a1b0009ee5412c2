import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { InputError } from '../errors/errors';
import { type EngineConfig, type EngineOptionName, engineOptionNames } from '../protocol/options/engine-config';
import { type OptionName, optionOf, type ValueOf } from '../protocol/options/table';

/** Engine options as people type them, in flags or in settings. Empty and null values count as unset. */
export type EngineOptions = Partial<Record<EngineOptionName, unknown>> & { model: string };

export const resolveUserPath = (text: string): string => resolve(text.replace(/^~(?=$|[\\/])/, homedir()));

/** Undefined if it is unset. */
export function parseOption<Name extends OptionName>(name: Name, given: unknown): ValueOf<Name> | undefined {
  const text = String((given as string | number | boolean | string[] | null | undefined) ?? '').trim();
  const { type } = optionOf(name);
  if (text === '' || text.toLowerCase() === type.unsetWord) return undefined;
  const value = type.read(text, resolveUserPath);
  if (value === undefined) throw new InputError({ code: 'invalidOption', name, given: `"${text}"` });
  return value as ValueOf<Name>;
}

/** `sourceOf` names the option that a value came from, if that is another: `completion.model` for `model`. */
export function parseEngineOptions(
  given: EngineOptions,
  sourceOf = (name: EngineOptionName): OptionName => name,
): EngineConfig {
  const entries = engineOptionNames.map((name) => [name, parseOption(sourceOf(name), given[name])]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as EngineConfig;
}
