import { quantile } from 'd3';
import { formatTable } from '../../../extension/cli/output';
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

export function reportMatches(results: [name: string, matches: boolean[]][]): string {
  const rows = results.map(([name, matches]) => {
    const others = results.filter(([, other]) => other !== matches);
    const alone = matches.filter((isMatch, line) => isMatch && !others.some(([, other]) => other[line]));
    return [name, `${matches.filter(Boolean).length} of ${matches.length}`, String(alone.length)];
  });
  return formatTable([['Hidden lines', 'exact matches', 'by it alone'], ...rows]);
}

const format = (value: number, digits: number): string => (Number.isFinite(value) ? value.toFixed(digits) : '-');
