import { formatBytes } from '../protocol/bytes';
import { InputError } from '../protocol/errors';
import type { Snapshot } from '../protocol/snapshot';

/** Refuses a plan that needs more of a device than its budget. */
export function checkBudgets(devices: Snapshot['devices'], budgets: number[]): void {
  const shortfalls = devices.flatMap(({ name, weightBytes, cacheBytes, computeBytes }, index) => {
    const needed = weightBytes + cacheBytes + computeBytes;
    const budget = budgets[index] ?? Infinity;
    return needed > budget
      ? [`${name} needs ${formatBytes(needed)}, ${formatBytes(needed - budget)} over its budget`]
      : [];
  });
  if (shortfalls.length > 0) {
    throw new InputError(
      `${shortfalls.join('; ')}. Raise the memory budget, shorten the context, or keep layers on the host.`,
    );
  }
}
