import { formatTable } from '../../../extension/cli/output';
import { messageOf } from '../../../extension/errors/errors';
import { spread } from '../spread';
import type { Contender, Figures } from './contenders';

type Results = Map<Contender, Figures[]>;

const columns = [
  { title: 'prompt, tokens/s', digits: 1, read: ({ prompt }: Figures) => prompt || NaN },
  { title: 'generation, tokens/s', digits: 1, read: ({ generation }: Figures) => generation || NaN },
  { title: 'peak memory, MiB', digits: 0, read: ({ peakBytes }: Figures) => peakBytes / 2 ** 20 || NaN },
];

/**
 * Runs them in turn, forwards and then backwards, so that a machine that speeds up or slows down favours none.
 * One that fails drops out, and the table ends with its reason.
 */
export async function race(all: Contender[], rounds: number): Promise<{ table: string; failures: string[] }> {
  const results: Results = new Map(all.map((contender) => [contender, []]));
  const failures = new Map<Contender, string>();
  for (let round = 1; round <= rounds; round++) {
    console.error(`Round ${round} of ${rounds}`);
    for (const contender of round % 2 === 1 ? all : all.toReversed()) {
      if (failures.has(contender)) continue;
      await contender.run().then(
        (figures) => results.get(contender)?.push(figures),
        (error: unknown) => failures.set(contender, `${contender.name}: ${messageOf(error)}`),
      );
    }
  }
  const reasons = [...failures.values()];
  return { table: tableOf(results) + reasons.map((reason) => `${reason}\n`).join(''), failures: reasons };
}

/** A ratio is taken within each round, whose runs saw the machine in much the same state. */
function tableOf(results: Results): string {
  const rows = [...results].flatMap(([{ name, baselines }, runs]) => [
    [name, ...columns.map(({ read, digits }) => spread(runs.map(read), digits))],
    ...baselines.map((baseline) => {
      const ratios = (read: (figures: Figures) => number): number[] =>
        runs.map((ours, round) => {
          const theirs = results.get(baseline)?.[round];
          return theirs ? read(ours) / read(theirs) : NaN;
        });
      return [`  ÷ ${baseline.name}`, ...columns.map(({ read }) => spread(ratios(read), 2))];
    }),
  ]);
  return formatTable([['median (range)', ...columns.map(({ title }) => title)], ...rows]);
}
