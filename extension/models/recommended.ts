import { type DeviceInfo } from '../protocol/engine-api';

export interface Recommendation {
  /** What `pull` takes. */
  reference: string;
  /** Roughly. */
  bytes: number;
}

const gibibytes = (count: number): number => Math.round(count * 2 ** 30);

/** Largest first. Each both chats and fills in code, and has the Apache 2.0 licence. */
const models: Recommendation[] = [
  { reference: 'Qwen/Qwen2.5-Coder-32B-Instruct-GGUF:Q4_K_M', bytes: gibibytes(18.5) },
  { reference: 'Qwen/Qwen2.5-Coder-14B-Instruct-GGUF:Q4_K_M', bytes: gibibytes(8.4) },
  { reference: 'Qwen/Qwen2.5-Coder-7B-Instruct-GGUF:Q4_K_M', bytes: gibibytes(4.4) },
  { reference: 'Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF:Q8_0', bytes: gibibytes(1.8) },
  { reference: 'ibm-granite/granite-4.0-350m', bytes: gibibytes(0.8) },
];

/** The rest is for the cache and for computing. */
const shareForWeights = 0.8;

/** A CPU holds larger models, but writes too slowly with them. */
const largestForCpu = gibibytes(2);

/** The best three that suit these devices, and always the smallest. */
export function recommendFor(devices: DeviceInfo[]): Recommendation[] {
  const cards = devices.filter(({ kind }) => kind === 'gpu');
  const [first] = cards;
  const used = first
    ? cards.filter((card) => card.backend === first.backend)
    : devices.filter(({ kind }) => kind === 'cpu');
  const room = shareForWeights * used.reduce((sum, { totalBytes }) => sum + totalBytes, 0);
  const limit = first ? room : Math.min(room, largestForCpu);
  return models.filter((model) => model.bytes <= limit || model === models.at(-1)).slice(0, 3);
}
