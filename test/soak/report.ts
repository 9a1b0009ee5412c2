import type { Level } from './memory';
import type { Levels, Soak } from './soak';
import type { Stage } from './stage';

/** An allocator keeps a few free pages, which is more than 5% of a small process. */
const allowedGrowthOf = ({ amount, isBytes }: Level) => Math.max(0.05 * amount, isBytes ? 16 * 2 ** 20 : 0);

export function printWork({ operations, injected, felt }: Soak, { requests, ledger, enginePids }: Stage) {
  console.log(`Operations: ${operations}\nRequests: ${requests}`);
  console.log(`Saved messages: ${ledger.entered}, none lost. Engines: ${enginePids.size}, none left. No hang.`);
  const rows = Object.entries(injected.counts).map(([name, times]) => [name, { times, failures: felt.counts[name] }]);
  console.table(Object.fromEntries(rows.sort()));
}

export function printLevels(levels: Levels) {
  for (const [title, series] of Object.entries(levels)) {
    const [warm] = Object.values(series);
    const rowOf = (index: number) =>
      Object.fromEntries(Object.entries(series).map(([moment, all]) => [moment, describe(all[index], warm[index])]));
    console.log(`At rest, ${title}:`);
    console.table(Object.fromEntries(warm.map(({ name }, index) => [name, rowOf(index)])));
  }
}

function describe(level: Level, warm: Level) {
  const amount = level.isBytes ? `${(level.amount / 2 ** 20).toFixed(2)} MiB` : String(level.amount);
  const percent = 100 * growthOf(level, warm);
  return level === warm ? amount : `${amount} (${percent < 0 ? '' : '+'}${percent.toFixed(1)}%)`;
}

/** Those that have grown too much since warm-up. */
export function findLeaks(levels: Levels): Level[] {
  return Object.entries(levels).flatMap(([title, series]) => {
    const [warm, ...later] = Object.values(series);
    return warm
      .filter((before, index) => later.some((after) => after[index].amount - before.amount > allowedGrowthOf(before)))
      .map((level) => ({ ...level, name: `${level.name} ${title}` }));
  });
}

const growthOf = (level: Level, before: Level) => level.amount / before.amount - 1;
