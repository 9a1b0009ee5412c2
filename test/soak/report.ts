import type { Level } from './memory';
import type { Levels, Soak } from './soak';
import type { Stage } from './stage';

const allowedGrowth = 0.05;

export function printWork({ operations, injected, felt }: Soak, { requests, ledger, enginePids }: Stage) {
  console.log(`Operations: ${operations}\nRequests: ${requests}`);
  console.log(`Saved messages: ${ledger.entered}, none lost. Engines: ${enginePids.size}, none left. No hang.`);
  const rows = Object.entries(injected.counts).map(([name, times]) => [name, { times, failures: felt.counts[name] }]);
  console.table(Object.fromEntries(rows.sort()));
}

export function printLevels({ warm, calm, end }: Levels) {
  const format = ({ amount, isBytes }: Level) => (isBytes ? `${(amount / 2 ** 20).toFixed(2)} MiB` : String(amount));
  const withGrowth = (level: Level, before: Level) => {
    const percent = 100 * growthOf(level, before);
    return `${format(level)} (${percent < 0 ? '' : '+'}${percent.toFixed(1)}%)`;
  };
  const rows = warm.map((before, index) => [
    before.name,
    {
      'after warm-up': format(before),
      'before the faults': withGrowth(calm[index], before),
      'at the end': withGrowth(end[index], before),
    },
  ]);
  console.table(Object.fromEntries(rows));
}

/** Those that have grown too much since warm-up. */
export function findLeaks({ warm, calm, end }: Levels): Level[] {
  return warm.filter((before, index) => [calm, end].some((after) => growthOf(after[index], before) > allowedGrowth));
}

const growthOf = (level: Level, before: Level) => level.amount / before.amount - 1;
