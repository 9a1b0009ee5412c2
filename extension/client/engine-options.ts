import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { parseBytes } from '../base/bytes';
import { InputError } from '../errors/errors';
import {
  allReduces,
  builtInDrafts,
  cacheTypes,
  chatTemplates,
  cudaFastPaths,
  maxContext,
  maxDevices,
  modes,
  type EngineConfig,
} from '../protocol/options/engine-config';

type OptionName = Exclude<keyof EngineConfig, 'roomFor'>;

/** Engine options as people type them, in flags or in settings. Empty and null values count as unset. */
export type EngineOptions = Partial<Record<OptionName, unknown>> & { model: string };

interface Reader<Value> {
  /** Completes "It must be …". */
  expected: string;
  read(text: string): Value | undefined;
}

export const resolveUserPath = (text: string): string => resolve(text.replace(/^~(?=$|[\\/])/, homedir()));

const path: Reader<string> = { expected: 'a path', read: resolveUserPath };

const size: Reader<number> = {
  expected: 'a size such as 64MiB or 8 GB',
  read: (text) => parseBytes(text) || undefined,
};

/** Whoever writes 24 does not mean bytes. */
const budget = (text: string): number | undefined => (Number(text) < 1024 ? undefined : size.read(text));

const onOrOff: Reader<boolean> = {
  expected: 'on or off',
  read: (text) => (/^(on|true)$/i.test(text) ? true : /^(off|false)$/i.test(text) ? false : undefined),
};

const integer = (least: number, most: number): Reader<number> => ({
  expected: `a whole number from ${least} to ${most}`,
  read: (text) => (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : undefined),
});

const oneOf = <Value extends string>(values: readonly Value[]): Reader<Value> => ({
  expected: `one of ${values.join(', ')}`,
  read: (text) => values.find((value) => value === text.toLowerCase()),
});

const list = <Value>(expected: string, readItem: Reader<Value>['read'], separator = /[,;]/): Reader<Value[]> => ({
  expected,
  read(text) {
    const items = text
      .replace(/,$/, '')
      .split(separator)
      .map((item) => readItem(item.trim()));
    return items.length <= maxDevices && items.every((item) => item !== undefined) ? items : undefined;
  },
});

/** `cuda:0` is how PyTorch writes it. */
const deviceName = (text: string): string | undefined => text.replace(/^([a-z]+):(\d+)$/i, '$1$2') || undefined;

const share = (text: string): number | undefined =>
  /^\d{0,30}\.?\d{1,30}\s*%?$/.test(text) ? parseFloat(text) : undefined;

const cacheType: Reader<NonNullable<EngineConfig['cacheType']>> = {
  expected: `${oneOf(cacheTypes).expected}, or two of them for K and V, such as q8_0,f16`,
  read(text) {
    const [k, v = k, ...rest] = list('', (item) => oneOf(cacheTypes).read(item)).read(text) ?? [];
    return k && v && rest.length === 0 ? [k, v] : undefined;
  },
};

const draft: Reader<string> = {
  expected: `${oneOf(builtInDrafts).expected}, or a path`,
  read: (text) => oneOf(builtInDrafts).read(text) ?? path.read(text),
};

/** llama-server takes more names, and a template's own text. Neither is to be sought as a file. */
const chatTemplate: Reader<string> = {
  expected: `${oneOf(chatTemplates).expected}, or the path of a Jinja file`,
  read: (text) => oneOf(chatTemplates).read(text) ?? (/^[\w-]+$|{[{%]/.test(text) ? undefined : path.read(text)),
};

const readers: { [Name in OptionName]-?: Reader<NonNullable<EngineConfig[Name]>> } = {
  model: path,
  devices: list(`up to ${maxDevices} device names with commas between, such as cpu,cpu`, deviceName, /\s*[,;]\s*|\s+/),
  mode: oneOf(modes),
  split: list('a share per device, such as 3,1 or 60%,40%', share, /[,;:/]/),
  memory: list('a size per device with its unit, such as 8GiB,2GiB', budget),
  maxBuffer: size,
  gpuLayers: integer(0, 9999),
  expertsOnHost: onOrOff,
  lora: path,
  threads: integer(1, 512),
  context: integer(1, maxContext),
  cacheType,
  flashAttention: onOrOff,
  kvOnHost: onOrOff,
  allReduce: oneOf(allReduces),
  allReduceBits: { expected: '32 or 16', read: (text) => ([32, 16] as const).find((bits) => String(bits) === text) },
  cudaFastPaths: oneOf(cudaFastPaths),
  draft,
  projector: path,
  chatTemplate,
};

export const engineOptionNames = Object.keys(readers) as OptionName[];

/** `label` gives an option the name that the user knows it by, such as `--max-buffer` or `shardscope.maxBuffer`. */
export function parseEngineOptions(options: EngineOptions, label: (name: OptionName) => string): EngineConfig {
  const entries = engineOptionNames.flatMap((name) => {
    const given = options[name] as string | number | boolean | string[] | null | undefined;
    const text = String(given ?? '').trim();
    if (text === '') return [];
    const value = readers[name].read(text);
    if (value === undefined) {
      throw new InputError(`${label(name)} is "${text}". It must be ${readers[name].expected}.`);
    }
    return [[name, value]];
  });
  return Object.fromEntries(entries) as EngineConfig;
}
