import { join } from 'node:path';
import { formatTable } from '../../../extension/cli/output';
import type { Engine } from '../../../extension/client/engine-client';
import { formatSpeed } from '../../../extension/protocol/placement';

interface Report {
  cards: string;
  /** By card: its memory in GiB, and its bandwidth in GB/s from the data sheet. */
  sheets: [number, number][];
  /** The file that stands in for the model. */
  model: string;
  depth: number;
  /** In tokens per second, in layer mode and in tensor mode. */
  generation: [number, number];
  prompt?: [number, number];
  source: string;
}

const times = (count: number, sheet: [number, number]): [number, number][] =>
  Array.from({ length: count }, () => sheet);

/** Self-reported, with llama.cpp or a fork of it. The 27B models there are in other quantisations of 4 to 6 bits. */
const reports: Report[] = [
  {
    cards: '2 × RTX 3090',
    sheets: times(2, [24, 936]),
    model: 'qwen3.6-27b',
    depth: 0,
    generation: [51, 72],
    source: 'ikawrakow/ik_llama.cpp#1730',
  },
  {
    cards: 'RTX 4070 + 3060',
    sheets: [
      [12, 504],
      [12, 360],
    ],
    model: 'qwen3.6-27b',
    depth: 58_000,
    generation: [14.8, 19.8],
    prompt: [808, 508],
    source: 'GenerelSchwerz/llama.cpp#58',
  },
  {
    cards: '2 × RX 9070 XT',
    sheets: times(2, [16, 640]),
    model: 'qwen3.6-27b',
    depth: 16_000,
    generation: [27.4, 34.9],
    prompt: [773, 427],
    source: 'stew675/llama-cpp-rdna-boosts#27',
  },
  {
    cards: '4 × RTX 4090',
    sheets: times(4, [24, 1008]),
    model: 'gpt-oss-120b',
    depth: 0,
    generation: [180, 180],
    prompt: [3822, 5446],
    source: 'ggml-org/llama.cpp#19378',
  },
  {
    cards: '4 × RTX 4090',
    sheets: times(4, [24, 1008]),
    model: 'gpt-oss-120b',
    depth: 65_536,
    generation: [119, 148],
    source: 'ggml-org/llama.cpp#19378',
  },
];

/** The folder has `qwen3.6-27b.gguf` and `gpt-oss-120b.gguf`, or just their headers. */
export async function compareWithPublished(engine: Engine, folder: string): Promise<string> {
  const rows: string[][] = [];
  for (const { cards, sheets, model, depth, generation, prompt, source } of reports) {
    for (const [index, mode] of (['layer', 'tensor'] as const).entries()) {
      const memory = sheets.map(([size]) => (size - 1) * 2 ** 30);
      const config = {
        model: join(folder, `${model}.gguf`),
        memory,
        mode,
        context: depth + 4096,
        prefillStep: 512,
        reserveFor: [],
      };
      const imagined = { bandwidths: sheets.map(([, bandwidth]) => bandwidth * 1e9) };
      const { predicted } = await engine.call('place', { config, imagined, depth });
      const pair = (published: number | undefined, estimate: number): string[] => [
        `${published ?? '-'}`,
        formatSpeed(estimate),
      ];
      rows.push([
        cards,
        model,
        `${depth}`,
        mode,
        ...pair(generation[index], predicted.generatedTokensPerSecond),
        ...pair(prompt?.[index], predicted.promptTokensPerSecond),
        source,
      ]);
    }
  }
  return formatTable([
    ['cards', 'model', 'depth', 'mode', 'writes', 'estimate', 'reads', 'estimate', 'source'],
    ...rows,
  ]);
}
