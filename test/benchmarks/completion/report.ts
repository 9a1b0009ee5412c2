import { quantile } from 'd3';
import { formatTable } from '../../../extension/cli/output';
import { places, tooDeep, type Trial } from './matches';
import type { Wait } from './replay';

const groups: [string, (wait: Wait) => boolean][] = [
  ['all', () => true],
  ['hits', ({ isHit }) => isHit],
  ['misses', ({ isHit }) => !isHit],
];

/** Each is compared with the one before it. */
export function reportWaits(results: [name: string, waits: Wait[]][]): string {
  const rows = results.flatMap(([name, waits], index) =>
    groups.map(([group, isIn]) => {
      const [ours, theirs] = [waits, results[index - 1]?.[1] ?? []].map((all) => {
        const times = all.filter(isIn).map(({ milliseconds }) => milliseconds);
        return [0.5, 0.95].map((share) => quantile(times, share) ?? NaN);
      });
      const times = ours?.map((time) => format(time, 1)) ?? [];
      const ratios = ours?.map((time, column) => format(time / (theirs?.[column] ?? NaN), 2)) ?? [];
      return [group === 'all' ? name : '', group, String(waits.filter(isIn).length), ...times, ...ratios];
    }),
  );
  return formatTable([
    ['Keystroke to suggestion', '', 'keys', 'median, ms', '95%, ms', 'median ÷ above', '95% ÷ above'],
    ...rows,
  ]);
}

/** The last assistant is compared with the first. */
export function reportMatches(names: string[], sets: [title: string, trials: Trial[]][]): string {
  const row = (title: string, place: string, trials: Trial[]): string[] => {
    const counts = names.map(
      (_, index) => trials.filter(({ suggested, wanted }) => suggested[index] === wanted).length,
    );
    const ratio = format((counts.at(-1) ?? NaN) / (counts[0] ?? NaN), 2);
    return [title, place, String(trials.length), ...counts.map(String), ratio];
  };
  const all: (typeof sets)[number] = ['all', sets.flatMap(([, trials]) => trials)];
  const rows = [...sets, all].flatMap(([title, trials]) =>
    places.map((place, index) =>
      row(
        index === 0 ? title : '',
        place,
        trials.filter((trial) => trial.place === place),
      ),
    ),
  );
  const totals = [
    row(
      '',
      'all three',
      all[1].filter(({ place }) => place !== tooDeep),
    ),
    row(
      'Silences',
      tooDeep,
      all[1].filter(({ place }) => place === tooDeep),
    ),
  ];
  return formatTable([['Exact matches', '', 'requests', ...names, 'ratio'], ...rows, ...totals]);
}

const format = (value: number, digits: number): string => (Number.isFinite(value) ? value.toFixed(digits) : '-');
