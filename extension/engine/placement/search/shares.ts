import { normalised, sum } from '../../../base/numbers';
import type { UsableDevice } from '../hardware';

/** Like devices differ a little, and an uneven cut costs more than that gains. */
const areAlike = (values: number[], within: number): boolean =>
  Math.min(...values) >= (1 - within) * Math.max(...values);

/** The shares that a group would have if memory were no limit: cards' by speed, and CPUs' by their memory. */
export function preferredShares(group: UsableDevice[], hasBudgets: boolean): number[] {
  if (!group.some(({ isCpu }) => isCpu)) return evenIfAlike(group.map(({ speed }) => speed.bytesPerSecond));
  return sharesByMemory(group, hasBudgets);
}

export function sharesByMemory(group: UsableDevice[], hasBudgets: boolean): number[] {
  return hasBudgets
    ? normalised(group.map(({ capacityBytes }) => capacityBytes))
    : evenIfAlike(group.map(({ freeBytes }) => freeBytes));
}

const evenIfAlike = (values: number[]): number[] =>
  normalised(areAlike(values, 0.15) || values.includes(0) ? values.map(() => 1) : values);

/**
 * Keeps each share within its limit, and hands what it gives up to the others. If the limits add up to less than 1,
 * all devices are overfull by the same part.
 */
export function sharesWithin(preferred: number[], limits: number[]): number[] {
  const keepsEven = areAlike(preferred, 0) && areAlike(limits, 0.03);
  if (keepsEven || preferred.every((share, device) => share <= (limits[device] ?? 0))) return preferred;
  if (sum(limits) <= 1) return limits.some((limit) => limit > 0) ? normalised(limits) : preferred;

  // The devices with the least room for their preference fill up first.
  const headroomOf = (device: number): number => (limits[device] ?? 0) / (preferred[device] ?? 0);
  const shares = [...preferred];
  let [left, wanted] = [1, 1];
  for (const device of [...preferred.keys()].sort((one, other) => headroomOf(one) - headroomOf(other))) {
    const preference = preferred[device] ?? 0;
    const share = (shares[device] = Math.min(limits[device] ?? 0, (left * preference) / wanted));
    left -= share;
    wanted -= preference;
  }
  return shares;
}
