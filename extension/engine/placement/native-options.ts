import { availableParallelism } from 'node:os';
import { InputError } from '../../errors/errors';
import type { ModelInfo } from '../../protocol/engine-api';
import type { EngineConfig } from '../../protocol/options/engine-config';
import type { Addon, Device, NativeOptions } from '../addon';
import { chooseDevices, ggmlNameOf, hardwareOf, listDevices, maxLayerDevices } from '../devices/devices';
import { stallTimeoutMs } from '../scheduler/watchdog';

/** Fills in what a configuration leaves open, and refuses one that cannot work on this machine. */
export function nativeOptions(
  config: EngineConfig,
  machine: Pick<Addon, 'devices' | 'cores'>,
  processors = availableParallelism(),
): NativeOptions {
  const chosen = chooseDevices(config.devices, listDevices(machine));
  const devices = config.mode === 'single' && !config.devices ? chosen.slice(0, 1) : chosen;
  const mode = modeFor(config, devices);
  const [keyType, valueType] = config.cacheType ?? ['f16', 'f16'];
  refuseConflicts(config, mode, devices.length);

  // ggml's threads spin while they wait for each other, so more of them than processors is many times slower.
  const threads = Math.min(config.threads ?? machine.cores(), processors);
  const shares = config.split ?? config.memory ?? sharesByFreeMemory(devices);
  const cpuShards = devices.filter((device) => device.kind === 'cpu').length;
  let cpuIndex = 0;
  return {
    path: config.model,
    mode,
    devices: devices.map((device, index) => {
      const share = shares[index] ?? 0;
      if (device.kind !== 'cpu')
        return { name: device.name, backend: device.backend, ggmlName: ggmlNameOf(device), share, threads: 1 };
      const shard = cpuIndex++;
      // In layer mode the shards work one by one, so each can have all the threads.
      const own = mode === 'layer' ? threads : Math.max(1, Math.ceil((threads - shard) / cpuShards));
      return { name: `CPU${shard}`, backend: 'CPU', ggmlName: 'CPU', share, threads: own };
    }),
    maxBuffer: config.maxBuffer,
    gpuLayers: config.gpuLayers,
    expertsOnHost: config.expertsOnHost ?? false,
    lora: config.lora,
    threads,
    stallTimeoutMs,
    context: config.context,
    keyType,
    valueType,
    flashAttention: config.flashAttention,
    kvOnHost: config.kvOnHost ?? false,
    allReduce: 'host',
    allReduceBits: config.allReduceBits ?? 32,
    draft: config.draft,
  };
}

function modeFor({ mode = 'auto' }: EngineConfig, devices: Device[]): ModelInfo['mode'] {
  if (mode !== 'auto') return mode;
  return devices.length > 1 ? 'tensor' : 'single';
}

function refuseConflicts(config: EngineConfig, mode: ModelInfo['mode'], deviceCount: number): void {
  if (mode === 'single' && deviceCount > 1) {
    throw new InputError({ code: 'tooManyForSingleMode', count: deviceCount });
  }
  if (mode === 'layer' && deviceCount > maxLayerDevices) {
    throw new InputError({ code: 'tooManyForLayerMode', amount: deviceCount, limit: maxLayerDevices });
  }
  for (const option of ['split', 'memory'] as const) {
    const given = config[option]?.length ?? deviceCount;
    if (given !== deviceCount) {
      throw new InputError({ code: 'notOnePerDevice', name: option, given, devices: deviceCount });
    }
  }
  if (config.split?.every((share) => share === 0)) {
    throw new InputError({ code: 'noShare' });
  }
  const valueType = config.cacheType?.[1];
  if (valueType?.includes('q') && config.flashAttention === false) {
    throw new InputError({ code: 'cacheNeedsFlashAttention', type: valueType });
  }
}

function sharesByFreeMemory(devices: Device[]): number[] {
  const shardsOn = (device: Device): number =>
    devices.filter((other) => hardwareOf(other) === hardwareOf(device)).length;
  const free = devices.map((device) => device.freeBytes / shardsOn(device));
  // Like cards differ a little in free memory, and a step is only as fast as the device with the largest share.
  const areAlike = Math.min(...free) >= 0.85 * Math.max(...free);
  return areAlike || free.includes(0) ? free.map(() => 1) : free;
}
