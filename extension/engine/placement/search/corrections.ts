import { hostBytesOf, type Memory, memoryOf, noMemory, totalOf } from '../estimate/memory';
import type { Placement } from '../placement';
import type { Problem } from './fit';

/** What a dry run has counted beyond the estimate. After the first round it only grows, so the rounds come to an end. */
export function correctionsFor(
  problem: Problem,
  placement: Placement,
  counted: { devices: Memory[]; host: Memory },
  round: number,
): Pick<Problem, 'corrections' | 'hostCorrection'> {
  const estimated = memoryOf(placement, problem.basis);
  const grown = (error: number, before = 0): number => (round > 0 ? Math.max(error, before) : error);
  const devices = placement.stages.flatMap(({ devices, splits }) => devices.map((device) => ({ ...device, splits })));
  const corrections = devices.map(({ capacityBytes, splits }, index) => {
    const bytes = totalOf(counted.devices[index] ?? noMemory);
    const error = bytes - totalOf(estimated.devices[index] ?? noMemory);
    // A split is cut in whole heads and blocks, so it follows a small change of shares only in part.
    const slack =
      splits && bytes > capacityBytes ? Math.min(bytes - capacityBytes, 0.005 * capacityBytes) * 2 ** round : 0;
    return Math.ceil(grown(error, problem.corrections[index]) + slack);
  });
  const hostError = hostBytesOf(placement, counted) - hostBytesOf(placement, estimated);
  return { corrections, hostCorrection: grown(hostError, problem.hostCorrection) };
}
