import { formatTable } from '../../../extension/cli/output';
import { spread } from '../spread';
import type { Timed } from './contender';
import { longFunction } from './prompts';

export type Pair = Record<'plain' | 'drafted', Timed>;
export type Turns = Record<'cold' | 'warm', Timed>;

export function reportDrafting(rewrites: Pair[], prose: Pair[]): string {
  const writingSpeed = (reply: Timed): number => (reply.generatedTokens - 1) / (reply.seconds - reply.firstSeconds);
  const overallSpeed = (reply: Timed): number => reply.generatedTokens / reply.seconds;
  const lines = longFunction.split('\n').filter((line) => line !== '');
  const linesKept = ({ text }: Timed): number => lines.filter((line) => text.includes(line)).length;
  const rows: [string, (pair: Pair) => number, number][] = [
    ['tokens written', ({ drafted }) => drafted.generatedTokens, 0],
    ['drafted', ({ drafted }) => drafted.draftedTokens, 0],
    ['accepted', ({ drafted }) => drafted.acceptedTokens, 0],
    ['tokens/s, plain', ({ plain }) => writingSpeed(plain), 1],
    ['tokens/s, drafted', ({ drafted }) => writingSpeed(drafted), 1],
    ['ratio, writing', ({ plain, drafted }) => writingSpeed(drafted) / writingSpeed(plain), 2],
    ['ratio, with the prompt', ({ plain, drafted }) => overallSpeed(drafted) / overallSpeed(plain), 2],
  ];
  const alike = (pairs: Pair[]): string =>
    `${pairs.filter(({ plain, drafted }) => plain.text === drafted.text).length} of ${pairs.length}`;
  return formatTable([
    ['median (range)', 'rewrite', 'prose'],
    ...rows.map(([name, read, digits]) => [name, ...[rewrites, prose].map((pairs) => spread(pairs.map(read), digits))]),
    ['rounds with the same text', alike(rewrites), alike(prose)],
    [
      `lines kept, of ${lines.length}`,
      spread(
        rewrites.map(({ drafted }) => linesKept(drafted)),
        0,
      ),
    ],
  ]);
}

export function reportTurns(turns: Turns[]): string {
  const row = (name: 'cold' | 'warm'): string[] => [
    name,
    spread(
      turns.map((turn) => turn[name].promptTokens - turn[name].reusedTokens),
      0,
    ),
    spread(
      turns.map((turn) => turn[name].firstSeconds),
      2,
    ),
  ];
  const ratios = turns.map(({ cold, warm }) => cold.firstSeconds / warm.firstSeconds);
  return formatTable([
    ['median (range)', 'tokens read', 'seconds to the first text'],
    row('cold'),
    row('warm'),
    ['ratio', '', spread(ratios, 0)],
  ]);
}
