// What a model can give up in order to fit, the cheapest first.

import { type EngineConfig } from '../../../protocol/options/engine-config';
import { maxDefaultContext } from '../../../protocol/options/table';
import type { NativeOptions, NativeSnapshot } from '../../addon';
import type { Estimate, MemoryEstimator } from './estimator';

export interface Concession {
  /** A user who sets this option has ruled the concession out. */
  option: keyof EngineConfig;
  /** It moves weights to the host, which slows every reply. */
  usesHost?: true;
  make(estimate: Estimate, estimator: MemoryEstimator): Promise<Estimate>;
  /** Completes "It fits with …". */
  describe(options: NativeOptions): string;
}

/** A shorter one is of little use for code. */
const shortestContext = 4096;

export const concessions: Concession[] = [
  {
    option: 'split',
    // A small device needs as much compute memory as a large one, so share out only what is left beside that.
    async make(estimate, estimator) {
      const { options, step } = estimate;
      const devices = options.devices.map((device, index) => {
        const { weightBytes = 0, cacheBytes = 0, computeBytes = 0 } = step.devices[index] ?? {};
        const available = Math.max(0, (estimator.limits[index] ?? 0) - computeBytes);
        return { ...device, share: (device.share * available) / (weightBytes + cacheBytes) };
      });
      const isUsable =
        devices.length > 1 &&
        devices.every(({ share }) => Number.isFinite(share)) &&
        devices.some(({ share }) => share > 0);
      return isUsable ? estimator.estimate({ ...options, devices }) : estimate;
    },
    describe({ devices }) {
      const total = devices.reduce((sum, { share }) => sum + share, 0);
      return `a split of ${devices.map(({ share }) => Math.round((100 * share) / total)).join(',')}`;
    },
  },
  {
    option: 'context',
    async make(first, estimator) {
      let estimate = first;
      for (
        let context = first.options.context ?? maxDefaultContext;
        estimate.excess > 0 && context > shortestContext;
      ) {
        context = Math.max(shortestContext, Math.floor(context / 2));
        estimate = await estimator.estimate({ ...estimate.options, context });
      }
      return estimate;
    },
    describe: ({ context = maxDefaultContext }) => `a context of ${context}`,
  },
  {
    option: 'expertsOnHost',
    usesHost: true,
    make: (estimate, estimator) =>
      estimate.step.nodes.some(({ op }) => op === 'MUL_MAT_ID')
        ? estimator.estimate({ ...estimate.options, expertsOnHost: true })
        : Promise.resolve(estimate),
    describe: () => 'the experts on the host',
  },
  {
    option: 'gpuLayers',
    usesHost: true,
    async make(first, estimator) {
      let best = first;
      // llama.cpp counts the output matrix as the first layer, and that alone is not worth a device.
      let [fitting, tooMany] = [1, 1 + (first.options.gpuLayers ?? countLayers(first.step))];
      while (tooMany - fitting > 1) {
        const gpuLayers = (fitting + tooMany) >> 1;
        const estimate = await estimator.estimate({ ...first.options, gpuLayers });
        if (estimate.excess > 0) tooMany = gpuLayers;
        else fitting = gpuLayers;
        // If none fits, the fewest come closest.
        if (estimate.excess === 0 || best.excess > 0) best = estimate;
      }
      return best;
    },
    describe: ({ gpuLayers = 0 }) => `only ${gpuLayers} of its layers on the devices`,
  },
];

function countLayers({ nodes }: NativeSnapshot): number {
  return nodes.reduce((most, { name }) => Math.max(most, 1 + Number(/^blk\.(\d+)\./.exec(name)?.[1] ?? 0)), 0);
}
