import { GGMLFileQuantizationType } from '@huggingface/gguf';
import { basename } from 'node:path';
import { canFillIn } from './fill-in-tokens';
import type { GgufFile } from './gguf/file';
import { quantisationIn } from './identity/quantisation';

/** What a model's header says that it can do. */
export interface Traits {
  /** Such as `Q4_K_M`, or empty if neither the name nor the header tells. */
  quantisation: string;
  /** It has a chat template. */
  canChat: boolean;
  /** It has the tokens for filling in between a prefix and a suffix. */
  canFillIn: boolean;
  /** `only`: it proposes tokens for another model, and is of no use alone. `itself`: it has heads that do so for it. */
  drafts?: 'only' | 'itself';
}

const drafterArchitectures = ['dflash', 'eagle3', 'gemma4-assistant'];

/** `tensorNames` are those of all parts. */
export function traitsOf({ path, metadata }: GgufFile, architecture: string, tensorNames: string[]): Traits {
  const hasHeads = Number(metadata.get(`${architecture}.nextn_predict_layers`)) > 0;
  const hasOnlyHeads =
    tensorNames.some((name) => name.includes('.nextn.')) && !tensorNames.some((name) => name.startsWith('blk.0.'));
  const template = metadata.get('tokenizer.chat_template');
  // A name can tell apart mixes, such as Q4_K_XL, that the header gives one type.
  const named = quantisationIn(basename(path));
  return {
    quantisation: named ?? GGMLFileQuantizationType[Number(metadata.get('general.file_type'))] ?? '',
    canChat: typeof template === 'string' && template.trim() !== '',
    canFillIn: canFillIn(metadata),
    drafts: drafterArchitectures.includes(architecture) || hasOnlyHeads ? 'only' : hasHeads ? 'itself' : undefined,
  };
}
