import * as z from 'zod';

export const modes = ['auto', 'tensor', 'layer', 'single'] as const;
export const cacheTypes = ['f32', 'f16', 'bf16', 'q8_0', 'q5_1', 'q5_0', 'q4_1', 'q4_0', 'iq4_nl'] as const;
export const allReduces = ['auto', 'backend', 'copies', 'host'] as const;
export const cudaFastPaths = ['auto', 'off', 'on', 'host'] as const;
export const builtInDrafts = ['ngram', 'mtp', 'off'] as const;
export const chatTemplates = ['chatml', 'llama2', 'llama3', 'mistral', 'gemma', 'alpaca', 'vicuna'] as const;
export const maxDevices = 16;
/** In tokens. No model was trained on more, and even a dry run needs memory for each. */
export const maxContext = 2 ** 24;
/** The most context that the runtime takes if none is set. */
export const maxDefaultContext = 8192;

/** A model and how to run it. What is left out, the engine chooses. */
export const engineConfigSchema = z.object({
  /** Absolute path of a GGUF file. */
  model: z.string(),
  /** One name per shard, such as `cpu` or `CUDA0`. */
  devices: z.array(z.string()).min(1).max(maxDevices).optional(),
  mode: z.enum(modes).optional(),
  /** Shares per device, in any unit. */
  split: z.array(z.number().nonnegative()).optional(),
  /** Bytes that each device may use. */
  memory: z.array(z.number().positive()).optional(),
  /** Bytes of the largest single allocation. */
  maxBuffer: z.number().positive().optional(),
  gpuLayers: z.int().nonnegative().optional(),
  expertsOnHost: z.boolean().optional(),
  /** Absolute path of a LoRA adapter. */
  lora: z.string().optional(),
  /** CPU threads in all. */
  threads: z.int().positive().optional(),
  context: z.int().positive().max(maxContext).optional(),
  /** The types of the K and the V cache. */
  cacheType: z.tuple([z.enum(cacheTypes), z.enum(cacheTypes)]).optional(),
  flashAttention: z.boolean().optional(),
  kvOnHost: z.boolean().optional(),
  allReduce: z.enum(allReduces).optional(),
  /** Of each value of a prompt's sums, as they travel. */
  allReduceBits: z.literal([32, 16]).optional(),
  /** `auto` takes them where they have passed a check, and `host` forces all but peer access. */
  cudaFastPaths: z.enum(cudaFastPaths).optional(),
  /** One of `builtInDrafts`, or the absolute path of a drafter. By default, `ngram` where it pays. */
  draft: z.string().optional(),
  /** Absolute path of a vision projector. By default, the model's own beside it. */
  projector: z.string().optional(),
  /** One of `chatTemplates`, or the absolute path of a Jinja file. By default, the model's own. */
  chatTemplate: z.string().optional(),
  /**
   * What fitting leaves room for beside one context; by default both. A client sets it, and no user. Weights go to the
   * host for images only if they are named.
   */
  roomFor: z.array(z.enum(['completion', 'images'])).optional(),
});

/** Shares and budgets are per device, so with either of them every card is used, as with a list. */
export function leavesModeOpen({ mode = 'auto', devices, split, memory }: EngineConfig): boolean {
  return mode === 'auto' && !devices && !split && !memory;
}

/** The drafter's file, if it has one. */
export const draftFileOf = ({ draft }: EngineConfig): string | undefined =>
  builtInDrafts.some((name) => name === draft) ? undefined : draft;

export const templateFileOf = ({ chatTemplate }: EngineConfig): string | undefined =>
  chatTemplates.some((name) => name === chatTemplate) ? undefined : chatTemplate;

export type EngineConfig = z.infer<typeof engineConfigSchema>;
export type CacheType = (typeof cacheTypes)[number];
export type Mode = (typeof modes)[number];
