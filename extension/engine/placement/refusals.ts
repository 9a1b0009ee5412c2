// Why nothing fits, and what would.

import { firstThat, sum } from '../../base/numbers';
import type { ErrorData } from '../../errors/catalogue';
import { type Shortfall, shortfallAmong } from '../../errors/wording/placement';
import type { EngineConfig } from '../../protocol/options/engine-config';
import { describeHostPart, type PlacementReport } from '../../protocol/placement';
import { cacheGranule } from './estimate/costs';
import { hostBytesOf, type Memory, memoryOf, noMemory, totalOf } from './estimate/memory';
import { devicesOf, type Placement } from './placement';
import { fitsHost, hostLimitOf } from './search/fit';
import type { Fitted, Search } from './search/search';

export function shortfallOf(
  { placement, memory }: { placement: Placement; memory: { devices: Memory[] } },
  limit: Shortfall['limit'],
): Shortfall {
  const needs = devicesOf(placement).map((device, index) => ({
    ...device,
    neededBytes: totalOf(memory.devices[index] ?? noMemory),
  }));
  return shortfallAmong(needs, limit);
}

/** If some placement fits the devices, it is the host that lacks memory. The system would grant that, and then swap. */
export function hostRefusal({ candidates }: Search, wouldFitWith: string | undefined): ErrorData | undefined {
  const needOf = ({ placement, checked, estimate }: Fitted): number =>
    hostBytesOf(placement, checked?.memory ?? estimate);
  const [least] = candidates.flatMap(({ fitted }) => fitted ?? []).sort((one, other) => needOf(one) - needOf(other));
  if (!least) return undefined;
  const { placement } = least;
  const { problem } = least.candidate;
  const { basis } = problem;
  const amounts = { neededBytes: needOf(least), freeBytes: basis.host.capacityBytes };
  const tooMany = firstThat(1, Math.floor(placement.context / cacheGranule), (granules) => {
    return !fitsHost({ ...placement, context: granules * cacheGranule }, problem);
  });
  const longest = (tooMany - 1) * cacheGranule;
  if (longest > 0 && longest < placement.context)
    return { code: 'contextBeyondHost', context: placement.context, longest, ...amounts };
  const { devices, host } = memoryOf(placement, basis);
  const weightBytes = sum([host, ...devices].map((memory) => memory.weightBytes));
  const largestBytes = Math.max(0, weightBytes - (amounts.neededBytes - hostLimitOf(basis)));
  return { code: 'modelBeyondHost', largestBytes, wouldFitWith, ...amounts };
}

/** Completes "It would fit with …", if it is the user's options that keep it from fitting. */
export async function wouldFitWith(
  config: EngineConfig,
  place: (config: EngineConfig) => Promise<{ report: PlacementReport } | undefined>,
): Promise<string | undefined> {
  const binding = [
    'split',
    'prefillStep',
    'expertCache',
    'context',
    'expertLayersOnHost',
    'expertsOnHost',
    'gpuLayers',
  ] as const;
  const set = binding.filter((name) => config[name] !== undefined);
  if (set.length === 0) return undefined;
  const freer = {
    ...config,
    ...Object.fromEntries(set.map((name) => [name, undefined])),
    contextLimit: config.context,
  };
  const { report } = (await place(freer)) ?? {};
  if (!report) return undefined;
  const used = report.stages.flatMap(({ devices, shares, layers }) =>
    devices.map((name, at) => ({ name, share: (shares[at] ?? 0) * layers })),
  );
  const shares = report.devices.map((device) => used.find(({ name }) => name === device.name)?.share ?? 0);
  const changes = [
    config.split &&
      shares.length > 1 &&
      `a split of ${shares.map((share) => Math.round((100 * share) / sum(shares))).join(',')}`,
    report.prefillStep < (config.prefillStep ?? 0) && `steps of ${report.prefillStep} tokens`,
    config.expertCache && 'no expert cache',
    report.context < (config.context ?? 0) && `a context of ${report.context}`,
    ...describeHostPart(report),
  ];
  return new Intl.ListFormat('en-GB').format(changes.filter((change) => typeof change === 'string')) || undefined;
}
