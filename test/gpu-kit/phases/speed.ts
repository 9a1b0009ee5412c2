import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { formatCandidates } from '../../../extension/cli/commands/bench';
import { root } from '../../../scripts/lib/paths';
import { contenders } from '../../benchmarks/speed/contenders';
import { race } from '../../benchmarks/speed/race';
import type { Devices, Rig } from '../rig';
import type { Steps } from '../steps';

export async function speedOnCards(steps: Steps, rig: Rig) {
  for (const count of rig.counts) await speedOn(steps, rig, rig.cards(count));
}

export const speedOnVulkan = (steps: Steps, rig: Rig) => speedOn(steps, rig, rig.vulkan);

/** The large model on every path against llama-bench, and what a sum costs. */
async function speedOn(steps: Steps, rig: Rig, devices: Devices) {
  await steps.take(`sums: ${devices.title}`, devices, 120, async ({ engine }) => {
    const config = { model: await rig.model('small'), devices: devices.names, mode: 'tensor' as const };
    const choice = await engine.call('allReduce', { config });
    steps.show(`A sum on ${devices.title}`, formatCandidates(choice));
    return `${choice.chosen} with nothing set`;
  });

  await steps.take(`speed: ${devices.title}`, devices, 300, async ({ signal, engine }) => {
    const task = {
      ...rig.bench,
      model: await rig.model('large'),
      devices: devices.names.join(),
      threads: availableParallelism(),
      llamaBench: join(root, 'llama-bench'),
      signalOf: () => AbortSignal.any([signal, AbortSignal.timeout(60_000)]),
    };
    const { table, failures } = await race(await contenders(task, engine.folder), 1);
    steps.show(`Speed on ${devices.title}`, table);
    if (failures.length > 0) throw new Error(failures.join('; '));
    return 'see above';
  });
}
