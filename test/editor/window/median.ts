import { pathToFileURL } from 'node:url';
import type { Turn } from '../../../extension/chat/turn';
import { turn } from '../../unit/chat/turns';

export const median = `def median(values):
    values = sorted(values)
    half = len(values) // 2
    return values[half]
`;

export const fixedMedian = `def median(values):
    values = sorted(values)
    half = len(values) // 2
    if len(values) % 2 == 1:
        return values[half]
    # An even count has two middles.
    pair = values[half - 1 : half + 1]
    return sum(pair) / 2`;

/** A written reply, since the starter model cannot be relied on for code that applies. */
export const medianTurn = (path: string): Turn =>
  turn('Why is the median of [1, 2, 3, 4] wrong?', {
    attachments: [
      {
        kind: 'selection',
        name: 'stats.py:1-4',
        language: 'python',
        text: median,
        origin: { uri: pathToFileURL(path).href, line: 0, column: 0 },
      },
    ],
    reasoning: 'The list has four values, so no one of them is in the middle.',
    reply: `With an **even** number of values, \`half\` is the upper of the two middle ones. Take their mean:\n\n\`\`\`python\n${fixedMedian}\n\`\`\`\n\n- An empty list still raises an error.\n- \`statistics.median\` does the same.`,
    ending: {
      kind: 'generated',
      finish: 'stop',
      promptTokens: 90,
      reusedTokens: 0,
      generatedTokens: 110,
      draftedTokens: 0,
      acceptedTokens: 0,
      tokensPerSecond: 0,
      omittedTurns: 0,
    },
  });
