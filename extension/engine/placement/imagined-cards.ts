import { InputError } from '../../errors/errors';
import type { DeviceInfo } from '../../protocol/engine-api';
import type { EngineConfig } from '../../protocol/options/engine-config';
import type { NativeOptions } from '../addon';
import { nativeOptions } from './native-options';

/** The options for a dry run on a graphics card per budget of the configuration, whatever this machine has. */
export function imaginedOptions(config: EngineConfig): NativeOptions {
  if (!config.memory || config.devices) {
    throw new InputError({ code: 'imaginedCardsNeedMemory' });
  }
  const cards = config.memory.map((bytes, index): DeviceInfo => ({
    name: `GPU${index}`,
    description: 'Imagined',
    backend: 'imagined',
    kind: 'gpu',
    freeBytes: bytes,
    totalBytes: bytes,
  }));
  const devices = cards.map(({ name }) => name);
  const options = nativeOptions({ ...config, devices }, { devices: () => cards, cores: () => 1 });
  return { ...options, devices: options.devices.map((device) => ({ ...device, ggmlName: 'imagined' })) };
}
