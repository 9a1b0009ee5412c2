import { formatBytes } from '../base/bytes';
import type { ModelInfo } from '../protocol/engine-api';
import type { EngineConfig } from '../protocol/options/engine-config';
import { nameOfModel } from './identity/model-name';
import { abilitiesOf } from './local-models';
import type { ModelHeader } from './model-file';

export interface ModelLabel {
  name: string;
  devices: string;
}

/** What the engine reports once the model is loaded, and until then what the settings ask for. */
export function labelOf(config: EngineConfig, model: ModelInfo | undefined): ModelLabel {
  const devices = model?.devices ?? config.devices;
  return {
    name: model?.name ?? nameOfModel(config.model, config.lora),
    devices: devices ? describeDevices(devices) : 'automatic',
  };
}

/** `4.4 GiB · Q4_K_M · chat, fill-in` */
export function describeModel(model: ModelHeader): string {
  return [formatBytes(model.bytes), model.quantisation, abilitiesOf(model).join(', ')].filter(Boolean).join(' · ');
}

/** `CUDA0,cpu,cpu` is `CUDA0, 2 × cpu`. */
export function describeDevices(names: string[]): string {
  const counted = [...new Set(names)].map((name) => {
    const count = names.filter((other) => other === name).length;
    return count > 1 ? `${count} × ${name}` : name;
  });
  return counted.join(', ');
}
