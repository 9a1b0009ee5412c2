import { parseEngineOptions } from '../../client/engine-options';
import { type DeviceInfo } from '../../protocol/engine-api';
import type { EngineConfig } from '../../protocol/options/engine-config';

const perDevice = ['split', 'memory', 'mode'] as const;

export type PerDeviceSetting = (typeof perDevice)[number];

/** The settings that were made for another number of devices than `value` has, and that the engine would refuse. */
export function settingsAtOdds(
  value: string,
  present: DeviceInfo[],
  read: (name: PerDeviceSetting) => unknown,
): PerDeviceSetting[] {
  const { split, memory, mode } = Object.assign(
    {},
    ...perDevice.map((name) => parse(name, read(name))),
  ) as EngineConfig;
  const count = value ? value.split(',').length : mode === 'single' ? 1 : automaticCount(present);
  const lengths = { split: split?.length, memory: memory?.length, mode: mode === 'single' ? 1 : undefined };
  return perDevice.filter((name) => (lengths[name] ?? count) !== count);
}

/** With shares or budgets, the engine takes every card of the best backend. */
function automaticCount(present: DeviceInfo[]): number {
  const backends = present.filter(({ kind }) => kind === 'gpu').map(({ backend }) => backend);
  return Math.max(1, backends.filter((backend) => backend === backends[0]).length);
}

/** One that cannot be read has a message of its own, whatever the devices. */
function parse(name: PerDeviceSetting, value: unknown): Partial<EngineConfig> {
  try {
    return parseEngineOptions({ model: '', [name]: value });
  } catch {
    return {};
  }
}
