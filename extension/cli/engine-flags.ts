import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { parseEngineOptions, type EngineOptions } from '../client/engine-options';
import { InputError } from '../errors/errors';
import { checkFiles } from '../models/check-files';
import { chatTemplates, type EngineConfig } from '../protocol/options/engine-config';

export type EngineFlags = Partial<EngineOptions>;

export function withEngineFlags(command: Command): Command {
  return command
    .optionsGroup('Engine options:')
    .option('--model <path>', 'a GGUF file (default: the starter model)')
    .option(
      '--devices <list>',
      'such as CUDA0,CUDA1, cpu,cpu for two CPU shards, or rpc:HOST:PORT (default: as --mode chooses)',
    )
    .option(
      '--mode <mode>',
      'auto, tensor, layer or single; auto is tensor for several listed devices, and else chooses',
    )
    .option('--split <shares>', 'shares per device, such as 3,1 (default: by free memory)')
    .option('--memory <sizes>', 'budget per device, such as 8GiB,2GiB')
    .option('--max-buffer <size>', 'largest single allocation, such as 64MiB')
    .option('--gpu-layers <n>', 'layers on the devices; the rest stay on the host')
    .option('--experts-on-host', 'keep the experts of a mixture on the host')
    .option('--lora <path>', 'a LoRA adapter')
    .option('--chat-template <name|path>', `${chatTemplates.join(', ')}, or a Jinja file (default: the model's own)`)
    .option('--threads <n>', 'CPU threads in all (default: one per core)')
    .option('--context <n>', "tokens of context (default: the model's, up to 8192)")
    .option('--cache-type <type>', 'f16, q8_0, q4_0 and others; K,V for different types')
    .option('--flash-attention <on|off>', 'default: on where the devices support it')
    .option('--kv-on-host', 'keep the KV cache on the host')
    .option(
      '--all-reduce <path>',
      'how tensor mode sums: auto, backend, copies or host (default: auto, which measures)',
    )
    .option('--all-reduce-bits <32|16>', "16 halves the bytes of a prompt's sums, and rounds them (default: 32)")
    .option(
      '--cuda-fast-paths <auto|on|host|off>',
      'sum by our own CUDA kernels and replay whole steps; host never uses peer access (default: auto, once `check` has passed them)',
    );
}

/** Without `--model`, the result has none. */
export function optionsFrom(flags: EngineFlags): EngineConfig {
  const flagName = (name: string): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  return parseEngineOptions({ ...flags, model: flags.model ?? '' }, flagName);
}

/** `defaultModel` is asked only once the other flags have passed, since it may start a download. */
export async function configFrom(
  flags: EngineFlags,
  defaultModel: () => Promise<string>,
  roomFor: EngineConfig['roomFor'] = [],
): Promise<EngineConfig> {
  const config = optionsFrom(flags);
  const { model = '' } = flags;
  if (looksLikeRepository(model) && !existsSync(config.model)) {
    throw new InputError(
      `${config.model} does not exist. Check the path. For a model on Hugging Face, give the path that ` +
        `"shardscope pull ${model}" prints; it downloads only what is missing.`,
    );
  }
  return checkFiles({ ...config, roomFor, model: config.model || (await defaultModel()) });
}

const looksLikeRepository = (text: string): boolean =>
  /^((https?:\/\/)?(huggingface|hf)\.co\/|\w[\w.-]*\/\w[\w.:-]*(?<!\.gguf)$)/i.test(text);
