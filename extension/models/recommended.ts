import { sum } from '../base/numbers';
import { type DeviceInfo } from '../protocol/engine-api';

export interface Recommendation {
  /** What `pull` takes. */
  reference: string;
  /** Roughly. */
  bytes: number;
  use: 'chat' | 'completion';
  /** Completes "It runs …". */
  runs: 'on the cards' | 'with experts on the host' | 'on the CPU';
}

/** Sizes are in GiB, and rough. */
interface Model {
  reference: string;
  size: number;
  /** Its weights on the devices, and a context that holds an agent's turn. */
  needs: number;
  /** Of a mixture: what it needs on the cards if its experts are on the host. */
  needsWithoutExperts?: number;
}

// The best first. All have the Apache 2.0 licence.
const chatModels: Model[] = [
  { reference: 'ggml-org/gpt-oss-120b-GGUF', size: 59, needs: 62, needsWithoutExperts: 5 },
  { reference: 'unsloth/Qwen3.8-27B-GGUF:UD-Q8_K_XL', size: 30, needs: 32 },
  { reference: 'unsloth/Qwen3.8-27B-GGUF:UD-Q4_K_M', size: 15.5, needs: 18 },
  { reference: 'unsloth/Qwen3.6-35B-A3B-GGUF:UD-Q4_K_M', size: 20.6, needs: 22, needsWithoutExperts: 4 },
  { reference: 'unsloth/Qwen3.8-27B-GGUF:UD-IQ3_S', size: 11.2, needs: 13.5 },
  { reference: 'unsloth/Qwen3.5-9B-GGUF:Q4_K_M', size: 5.3, needs: 5.7 },
  { reference: 'unsloth/Qwen3.5-4B-GGUF:Q4_K_M', size: 2.6, needs: 3.5 },
];
const starter: Model = { reference: 'ibm-granite/granite-4.0-350m', size: 0.8, needs: 1 };

// Base models, which fill in code better than those that chat.
const completionModels: Model[] = [
  { reference: 'ggml-org/Qwen2.5-Coder-7B-Q8_0-GGUF', size: 7.6, needs: 8.4 },
  { reference: 'ggml-org/Qwen2.5-Coder-3B-Q8_0-GGUF', size: 3.1, needs: 3.9 },
  { reference: 'ggml-org/Qwen2.5-Coder-1.5B-Q8_0-GGUF', size: 1.6, needs: 2.4 },
];
const smallestCompletion: Model = { reference: 'ggml-org/Qwen2.5-Coder-0.5B-Q8_0-GGUF', size: 0.5, needs: 1.3 };

const GiB = 2 ** 30;

/** The rest of the host's memory is for the editor and all else. */
const shareOfHost = 0.7;

/** A CPU holds larger dense models, but writes too slowly with them. */
const largestForCpu = 3;

/**
 * A pair that fits this machine together, for chat and for completion. Between them may come a better model for chat,
 * which is slower since it needs the host.
 */
export function recommendFor(devices: DeviceInfo[]): Recommendation[] {
  const all = devices.filter(({ kind }) => kind === 'gpu');
  const cards = all.filter(({ backend }) => backend === all[0]?.backend);
  const host = (shareOfHost * (devices.find(({ kind }) => kind === 'cpu')?.totalBytes ?? 0)) / GiB;
  if (cards.length === 0) {
    const suits = ({ size, needs, needsWithoutExperts }: Model): boolean =>
      needs + smallestCompletion.needs <= host && (size <= largestForCpu || (!!needsWithoutExperts && size < 32));
    return [
      offer(chatModels.find(suits) ?? starter, 'chat', 'on the CPU'),
      offer(smallestCompletion, 'completion', 'on the CPU'),
    ];
  }

  const room = sum(cards.map(({ totalBytes }) => totalBytes / GiB - 1));
  const forChat = room - smallestCompletion.needs;
  const chat = chatModels.find(({ needs }) => needs <= forChat) ?? starter;
  const better = chatModels
    .slice(0, chat === starter ? undefined : chatModels.indexOf(chat))
    .find(({ needs, needsWithoutExperts = Infinity }) => needsWithoutExperts <= forChat && needs <= forChat + host);
  // Chat's context gets at least half of what is left.
  const completion = completionModels.find(({ needs }) => needs <= (room - chat.needs) / 2) ?? smallestCompletion;
  return [
    offer(chat, 'chat', 'on the cards'),
    ...(better ? [offer(better, 'chat', 'with experts on the host')] : []),
    offer(completion, 'completion', 'on the cards'),
  ];
}

const offer = (
  { reference, size }: Model,
  use: Recommendation['use'],
  runs: Recommendation['runs'],
): Recommendation => ({
  reference,
  bytes: Math.round(size * GiB),
  use,
  runs,
});
